#include "cluster/worker.hpp"

#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cluster/spread_pass.hpp"
#include "cluster/spread_trials.hpp"

namespace fovea {
namespace {

/// Keeps what a session says, for rank 0 to say.
class Relay : public Observer {
 public:
  void note(std::string_view text) override { notes_.emplace_back(text); }
  void warning(std::string_view text) override { warnings_.emplace_back(text); }
  void progress(std::string_view /*task*/, Index /*done*/, Index /*total*/) override {}

  Value take(const std::optional<std::string>& error, bool is_fatal) {
    return {"remarks",
            {{"notes", Tensor::of_texts(std::exchange(notes_, {}))},
             {"warnings", Tensor::of_texts(std::exchange(warnings_, {}))},
             {"error", error ? text_tensor(*error) : Tensor()},
             {"is_fatal", is_fatal ? Tensor::scalar(1) : Tensor()}}};
  }

 private:
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
};

}  // namespace

void serve(Transport& transport, const std::shared_ptr<const Registry>& registry, Session& local) {
  Relay relay;
  SessionOptions options = local.options();
  options.observer = &relay;
  Session session(options);
  const auto wait = [&] {
    if (local.cancelled()) throw Error("cancelled");
    pause_briefly();
  };
  Message setup;
  Handler handler;
  while (true) {
    const std::optional<Transport::Received> received = transport.poll();
    if (!received) {
      wait();
      continue;
    }
    const Message message = decoded(received->bytes);
    if (message.at(0).type() == dismissal_type) return transport.finish();
    if (message[0].type() != piece_type) {
      setup = message;
      handler = nullptr;
      continue;
    }
    Message result;
    std::optional<std::string> error;
    bool is_fatal = false;
    try {
      if (!handler)
        handler = (setup.at(0).type() == pass_setup_type ? pass_handler : trials_handler)(
            setup, registry, session);
      result = handler({message.begin() + 1, message.end()});
    } catch (const std::exception& failure) {
      error = dynamic_cast<const std::bad_alloc*>(&failure) ? "out of memory" : failure.what();
      is_fatal = dynamic_cast<const Error*>(&failure) == nullptr;
    }
    result.push_back(relay.take(error, is_fatal));
    transport.send(0, encoded(result));
    while (!transport.has_sent_all()) wait();
  }
}

}  // namespace fovea

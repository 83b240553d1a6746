#include "core/engine.hpp"

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "fovea/image.hpp"
#include "report/results.hpp"
#include "runtime/profile.hpp"
#include "store/cache.hpp"

namespace fovea::python {
namespace {

/// Keeps what a session says until a thread with the GIL passes it on.
class Mailbox : public Observer {
 public:
  void note(std::string_view text) override { add(false, text); }
  void warning(std::string_view text) override { add(true, text); }
  void progress(std::string_view /*task*/, Index /*done*/, Index /*total*/) override {}

  void deliver(const py::function& report) {
    std::unique_lock lock(mutex_);
    const auto waiting = std::exchange(texts_, {});
    lock.unlock();
    for (const auto& [is_warning, text] : waiting) report(is_warning, text_of(text));
  }

 private:
  void add(bool is_warning, std::string_view text) {
    const std::scoped_lock lock(mutex_);
    texts_.emplace_back(is_warning, text);
  }

  std::mutex mutex_;
  std::vector<std::pair<bool, std::string>> texts_;
};

SessionOptions session_options(const Options& options, Mailbox& mailbox, Cache* cache) {
  return {.threads = options.threads,
          .strict = options.strict,
          .observer = &mailbox,
          .cache = cache,
          .memory = options.memory.empty() ? 0 : bytes_in(options.memory)};
}

}  // namespace

struct Engine::Ready {
  Ready(const Graph& graph, const Options& options)
      : session(session_options(options, mailbox, nullptr)),
        files(create_node(graph, graph.source_id(), session)) {
    require_fitted(graph, "call fit");
    session.set_classes(graph.classes);
    program = std::make_unique<Program>(graph, Goal{prediction_ports(graph)}, session, graph.seed);
  }

  Mailbox mailbox;
  Session session;
  host::Instance files;
  std::unique_ptr<Program> program;
};

Engine::Engine(Graph graph, Options options)
    : graph_(std::move(graph)), options_(std::move(options)) {}
Engine::~Engine() = default;

// Python runs signal handlers only on its main thread, so that thread just watches.
void Engine::run_job(bool caches, const std::function<void(Session&)>& work) const {
  Mailbox mailbox;
  std::optional<Cache> cache;
  if (caches && options_.cache && Cache::usual_limit() > 0)
    cache.emplace(Cache::usual_folder(), Cache::usual_limit(),
                  [&](const std::string& text) { mailbox.warning(text); });
  Session session(session_options(options_, mailbox, cache ? &*cache : nullptr));
  std::future<void> job = std::async(std::launch::async, [&] { work(session); });
  const auto ends_soon = [&] {
    const py::gil_scoped_release released;
    return job.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  try {
    for (bool is_done = false; !is_done;) {
      is_done = ends_soon();
      mailbox.deliver(*options_.report);
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
  } catch (...) {
    session.cancel();
    while (!ends_soon()) {
    }
    throw;
  }
  job.get();
}

Dataset Engine::open(Data data, Purpose purpose, Session& session) const {
  if (const auto* path = std::get_if<std::string>(&data)) return {graph_, session, *path, purpose};
  return in_memory(graph_, create_node(graph_, graph_.source_id(), session),
                   std::get<1>(std::move(data)), session);
}

std::pair<std::shared_ptr<Engine>, std::string> Engine::fit(Data data, Index per_class) const {
  const Clock::time_point start = Clock::now();
  Graph fitted = graph_;
  Results results;
  run_job(true, [&](Session& session) {
    try_nodes(fitted, session);
    results.training = train(
        fitted, open(std::move(data), Purpose::train, session).first_per_class(per_class), session);
  });
  std::tie(results.seconds, results.seed) = std::pair(seconds_since(start), graph_.seed);
  return {std::make_shared<Engine>(std::move(fitted), options_), results_json(results)};
}

std::string Engine::evaluate(Data data, Index per_class) const {
  const Clock::time_point start = Clock::now();
  Results results;
  run_job(true, [&](Session& session) {
    results.evaluation = fovea::evaluate(
        graph_, open(std::move(data), Purpose::evaluate, session).first_per_class(per_class),
        session);
  });
  std::tie(results.seconds, results.seed) = std::pair(seconds_since(start), graph_.seed);
  return results_json(results);
}

std::vector<Outcome> Engine::predict_all(Data data, const std::vector<std::string>& taps) const {
  std::vector<PortId> ports;
  ports.reserve(taps.size());
  for (const std::string& name : taps) ports.push_back(find_port(graph_, name));
  std::vector<Outcome> outcomes;
  run_job(false, [&](Session& session) {
    const auto* path = std::get_if<std::string>(&data);
    Inputs inputs = path ? Inputs(graph_, session, {*path})
                         : Inputs(open(std::move(data), Purpose::predict, session), session);
    fovea::predict(graph_, inputs, ports, session, [&](const Predicted& predicted) {
      outcomes.push_back({std::string(predicted.ticket.name), predicted.ticket.frame,
                          predicted.error, predicted.prediction, predicted.taps});
      outcomes.back().prediction.outputs.clear();
    });
  });
  return outcomes;
}

Prediction Engine::predict(const MemoryItem& item) const {
  Prediction prediction;
  {
    const py::gil_scoped_release released;
    std::unique_lock lock(ready_mutex_);
    if (!ready_) ready_ = std::make_unique<Ready>(graph_, options_);
    lock.unlock();
    Ticket ticket{item.name};
    Value listing;
    if (item.pixels) {
      ticket.given = Image::original(item.pixels).value();
    } else {
      ListingBuilder builder;
      builder.add(item.name);
      listing = std::move(builder).finish().value();
      std::tie(ticket.source, ticket.listing) = std::pair(&ready_->files, &listing);
    }
    try {
      prediction = prediction_of(graph_, ready_->program->results_of(std::move(ticket)));
    } catch (const Error& error) {
      throw Error(item.name, ": ", error.what());
    }
  }
  ready_->mailbox.deliver(*options_.report);
  return prediction;
}

}  // namespace fovea::python

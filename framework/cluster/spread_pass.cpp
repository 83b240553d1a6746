// A piece is a table of tickets, followed by the listings that its rank has not seen. Its result
// has for each item a head, and then the values of the slots that the head names.
#include "cluster/spread_pass.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/profile.hpp"

namespace fovea {
namespace {

constexpr double seconds_per_piece = 0.1;
constexpr Index most_items_per_piece = 20'000;
constexpr Index no_listing = -1;

template <class T>
Tensor numbers(const std::vector<T>& values) {
  return Tensor::of(std::vector<Index>(values.begin(), values.end()));
}
std::vector<NodeId> ids_in(const Value& value, const char* name) {
  return {value[name].values<Index>().begin(), value[name].values<Index>().end()};
}

Message setup_of(const Program& program) {
  const Goal& goal = program.goal();
  std::vector<NodeId> outputs;
  for (const auto& [node, port] : goal.outputs) outputs.insert(outputs.end(), {node, port});
  const auto classes = program.session().classes();
  Message setup{Value(pass_setup_type,
                      {{"outputs", numbers(outputs)},
                       {"collectors", numbers(goal.collectors)},
                       {"sinks", numbers(goal.sinks)},
                       {"fitting", goal.fitting ? numbers(std::vector{*goal.fitting}) : Tensor()},
                       {"seed", Tensor::scalar(static_cast<Index>(program.seed()))},
                       {"classes", Tensor::of_texts(
                                       std::vector<std::string>(classes.begin(), classes.end()))}}),
                program.interim_state()};
  append_graph(setup, program.graph());
  return setup;
}

/// Runs pieces through a program, on any rank.
class PieceRunner {
 public:
  explicit PieceRunner(const Program& program)
      : program_(program),
        source_(create_node(program.graph(), program.graph().source_id(), program.session())) {}

  Message run(const Message& piece) {
    MessageReader reader(piece);
    const Value head = reader.next();
    for (const Index number : head["new_listings"].values<Index>())
      listings_[number] = reader.next();
    const auto table = head["tickets"].matrix<Index>();
    const std::vector<std::string> names = head["names"].texts();
    const std::vector<std::string> errors = head["errors"].texts();
    auto next = [&, row = Index{-1}]() mutable -> std::optional<Ticket> {
      if (++row >= table.rows) return std::nullopt;
      if (table(row, 0) == no_listing) return Ticket{.name = names[row], .error = errors[row]};
      return Ticket{.name = names[row],
                    .source = &source_,
                    .listing = &listings_.at(table(row, 0)),
                    .index = table(row, 1),
                    .view = static_cast<int>(table(row, 2)),
                    .needs_fingerprint = table(row, 3) != 0,
                    .group_id = static_cast<std::uint64_t>(table(row, 4))};
    };
    Message result;
    run_flow(program_, {next, table.rows, true},
             [&](const Packet& packet) { append(packet, result); });
    return result;
  }

 private:
  static void append(const Packet& packet, Message& result) {
    std::vector<SlotId> filled;
    for (SlotId slot = 0; slot < packet.slots.size(); ++slot) {
      if (packet.slots[slot].value) filled.push_back(slot);
    }
    result.push_back(
        {"item",
         {{"numbers", numbers<std::uint64_t>({packet.id, packet.seed, packet.steady_seed,
                                              packet.failure ? packet.failure->step : 0})},
          {"slots", numbers(filled)},
          {"fingerprint",
           packet.fingerprint ? pack_fingerprints({&*packet.fingerprint, 1}) : Tensor()},
          {"failure", packet.failure ? text_tensor(packet.failure->text) : Tensor()}}});
    for (const SlotId slot : filled) result.push_back(packet.slots[slot].value);
  }

  const Program& program_;
  host::Instance source_;
  std::map<Index, Value> listings_;
};

/// Rank 0's side.
class Spreader {
 public:
  Spreader(const Program& program, const Feed& feed, const std::function<void(const Packet&)>& sink)
      : program_(program),
        feed_(feed),
        sink_(sink),
        runner_(program),
        packet_(program.plan()),
        seen_listings_(program.session().options().cluster->size()) {}

  std::optional<Message> next(int rank) {
    std::vector<Index> table;
    std::vector<std::string> names;
    std::vector<std::string> errors;
    std::vector<Index> new_listings;
    Message piece(1);
    const std::scoped_lock lock(mutex_);
    for (Index count = piece_size(); count > 0 && issued_ < feed_.total; --count, ++issued_) {
      std::optional<Ticket> next = feed_.next();
      if (!next) throw Error("internal error: a pass has fewer items than it said");
      const Ticket& ticket = tickets_.emplace_back(std::move(*next));
      const Index listing =
          ticket.listing
              ? listing_numbers_.try_emplace(ticket.listing, std::ssize(listing_numbers_))
                    .first->second
              : no_listing;
      if (ticket.listing && seen_listings_[rank].insert(listing).second) {
        new_listings.push_back(listing);
        piece.push_back(*ticket.listing);
      }
      table.insert(table.end(),
                   {listing, ticket.index, ticket.view, ticket.needs_fingerprint ? 1 : 0,
                    static_cast<Index>(ticket.group_id)});
      names.emplace_back(ticket.name);
      errors.push_back(ticket.error);
    }
    if (names.empty()) return std::nullopt;
    piece[0] = {"tickets",
                {{"tickets", Tensor::of(std::move(table), {std::ssize(names), 5})},
                 {"names", Tensor::of_texts(names)},
                 {"errors", Tensor::of_texts(errors)},
                 {"new_listings", numbers(new_listings)}}};
    return piece;
  }

  Message run_here(const Message& piece) {
    const Clock::time_point start = Clock::now();
    Message result = runner_.run(piece);
    const std::scoped_lock lock(mutex_);
    seconds_here_ += seconds_since(start);
    items_here_ += piece[0]["tickets"].rows();
    return result;
  }

  void deliver(const Message& result) {
    for (MessageReader reader(result); !reader.at_end();) {
      std::unique_lock lock(mutex_);
      packet_.reset(program_.plan(), std::move(tickets_.front()), delivered_++);
      tickets_.pop_front();
      lock.unlock();
      const Value head = reader.next();
      const auto own = head["numbers"].values<Index>();
      std::tie(packet_.id, packet_.seed, packet_.steady_seed) = std::tuple(own[0], own[1], own[2]);
      if (const Tensor packed = head.find("fingerprint"))
        packet_.fingerprint = unpack_fingerprints(packed).at(0);
      if (head.find("failure")) packet_.fail(own[3], text_in(head, "failure"));
      for (const Index slot : head["slots"].values<Index>()) packet_.store(slot, reader.next());
      program_.run_at_home(packet_);
      sink_(packet_);
      for (SlotId slot = 0; slot < packet_.slots.size(); ++slot) packet_.clear(slot);
    }
  }

 private:
  /// Large enough to fill the threads and a batch, and smaller towards the end so that all finish
  /// together.
  Index piece_size() const {
    const Index threads = program_.session().threads();
    const double quick =
        items_here_ > 0 ? seconds_per_piece * static_cast<double>(items_here_) / seconds_here_ : 0;
    const Index wanted =
        std::max({static_cast<Index>(std::min<double>(quick, most_items_per_piece)), 4 * threads,
                  Index{program_.plan().batch}});
    return std::max(threads,
                    std::min(wanted, (feed_.total - issued_) / (3 * std::ssize(seen_listings_))));
  }

  const Program& program_;
  const Feed& feed_;
  const std::function<void(const Packet&)>& sink_;
  PieceRunner runner_;
  Packet packet_;
  Index delivered_ = 0;

  std::mutex mutex_;
  std::deque<Ticket> tickets_;  ///< that are out
  std::map<const Value*, Index> listing_numbers_;
  std::vector<std::set<Index>> seen_listings_;  ///< by each rank
  Index issued_ = 0;
  Index items_here_ = 0;
  double seconds_here_ = 0;
};

/// What a worker builds from a setup. Its parts refer to each other.
struct RemotePass {
  RemotePass(MessageReader reader, const std::shared_ptr<const Registry>& registry,
             Session& session)
      : head(reader.next()), interim_state(reader.next()), graph(read_graph(reader, registry)) {
    Goal goal{{}, ids_in(head, "collectors"), ids_in(head, "sinks")};
    const std::vector<NodeId> outputs = ids_in(head, "outputs");
    for (std::size_t i = 0; i < outputs.size(); i += 2)
      goal.outputs.push_back({outputs[i], outputs[i + 1]});
    session.set_classes(head["classes"].texts());
    if (head.find("fitting")) {
      goal.fitting = head["fitting"].value<Index>();
      fitted = std::make_unique<host::Instance>(recipe_of(graph.nodes.at(*goal.fitting)), session,
                                                interim_state);
    }
    program =
        std::make_unique<Program>(graph, goal, session, head["seed"].value<Index>(), fitted.get());
    runner = std::make_unique<PieceRunner>(*program);
  }

  Value head;
  Value interim_state;
  Graph graph;
  std::unique_ptr<host::Instance> fitted;
  std::unique_ptr<Program> program;
  std::unique_ptr<PieceRunner> runner;
};

}  // namespace

void run_spread(const Program& program, const Feed& feed,
                const std::function<void(const Packet&)>& sink) {
  Spreader spreader(program, feed, sink);
  program.session().options().cluster->run(
      {setup_of(program), std::bind_front(&Spreader::next, &spreader),
       std::bind_front(&Spreader::run_here, &spreader),
       std::bind_front(&Spreader::deliver, &spreader)},
      program.session());
  program.finish();
}

Handler pass_handler(const Message& setup, const std::shared_ptr<const Registry>& registry,
                     Session& session) {
  return [pass = std::make_shared<RemotePass>(MessageReader(setup), registry, session)](
             const Message& piece) { return pass->runner->run(piece); };
}

}  // namespace fovea

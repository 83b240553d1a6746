#include "jobs/train.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "graph/dag.hpp"
#include "jobs/saved_fit.hpp"
#include "jobs/splits.hpp"
#include "jobs/training_losses.hpp"
#include "runtime/activity.hpp"
#include "runtime/profile.hpp"

namespace fovea {
namespace {

/// The `fovea_item::group_id` of each item of the listing. Finding duplicates before the first pass
/// may decode every image again, so it is done only for a node that splits its own data.
std::vector<std::uint64_t> compute_group_ids(const GraphNode& node, const Dataset& data,
                                             Session& session) {
  std::vector<std::uint64_t> group_ids(data.listing().size());
  if (!host::index_of(node.type->params, "hold_out")) {
    for (Index position = 0; position < data.size(); ++position) {
      if (!data.group(position).empty())
        group_ids[data.item(position)] = hash_group_name(data.group(position));
    }
    return group_ids;
  }
  const Splitter splitter(data, session);
  for (const std::vector<Index>& group : splitter.groups()) {
    for (const Index position : group)
      group_ids[data.item(position)] = group.size() > 1 ? group[0] + 1 : 0;
  }
  return group_ids;
}

class Fitter {
 public:
  Fitter(Graph& graph, NodeId id, const Dataset& data, Session& session, Training& training,
         TrainingLosses& losses)
      : graph_(graph),
        id_(id),
        node_(graph.nodes[id]),
        data_(data),
        session_(session),
        training_(training),
        losses_(losses),
        group_ids_(compute_group_ids(node_, data, session)),
        seed_(mix(graph.seed, node_.name)) {}

  Value fit() {
    const Activity activity(node_.name, "");
    if (session_.options().cache)
      resume(saved_.emplace(graph_, id_, data_, group_ids_, session_).read());
    session_.take_remarks();
    Value state;
    try {
      session_.execute([&] {
        update_start_ = Clock::now();
        state = host::fit(recipe_of(node_), session_, seed_, std::bind_front(&Fitter::pass, this),
                          std::move(progress_.rounds), std::bind_front(&Fitter::after_round, this));
      });
    } catch (const Error& error) {
      if (in_pass_) throw;
      throw Error("cannot fit '", node_.name, "': ", error.what());
    }
    record_update();
    for (const Index position : progress_.visited) {
      losses_.add_visited(data_.item(position));
      if (!data_.group(position).empty())
        progress_.record.group_hashes.push_back(hash_group_name(data_.group(position)));
    }
    graph_.training_record.merge(progress_.record);
    for (const auto& [name, level, text] : progress_.remarks) {
      if (level == FOVEA_CONVERGED || level == FOVEA_NOT_CONVERGED)
        training_.fits.push_back({node_.name, level == FOVEA_CONVERGED, text});
    }
    return state;
  }

 private:
  /// Says again what the earlier run said.
  void resume(std::optional<SavedFit::Progress> earlier) {
    if (!earlier) return;
    progress_ = std::move(*earlier);
    for (std::size_t i = 0; i < progress_.unreadable.size(); ++i)
      training_.skipped.add(data_.ticket(progress_.unreadable[i]), progress_.reasons[i], session_);
    check_losses();
    for (const Remark& remark : progress_.remarks)
      session_.log(node_.name, remark.level, remark.text);
    if (progress_.rounds.fit.next)
      session_.note(message("resuming '", node_.name, "' after pass ", progress_.rounds.number));
    else
      training_.recalled.push_back(node_.name);
  }

  void check_losses() {
    for (std::size_t i = 0; i < progress_.unreadable.size(); ++i)
      losses_.add_failure(data_.item(progress_.unreadable[i]), progress_.reasons[i]);
    losses_.check_all_items();
  }

  void after_round(const host::FitProgress& rounds) {
    for (Remark& remark : session_.take_remarks()) {
      if (remark.node == node_.name) progress_.remarks.push_back(std::move(remark));
    }
    if (!saved_ || session_.cancelled()) return;
    progress_.rounds = rounds;
    saved_->write(progress_);
    progress_.rounds = {};
  }

  Value pass(const host::Instance& instance, const Pass& request, int number) {
    record_update();
    in_pass_ = true;
    const std::uint64_t seed = mix(seed_, number);
    const std::vector<Index> positions = host::choose_items(request, data_.size(), seed);
    const Dataset chosen = data_.subset(positions);
    const Program program(graph_, {.collectors = {id_}, .fitting = id_}, session_, seed, &instance);
    host::Gatherer gatherer(request, session_.memory().for_rows());
    TrainingRecord record;
    const std::string task =
        message("reading for ", node_.name, number > 1 ? message(", pass ", number) : "");
    const Feed feed = chosen.create_fingerprinting_feed(node_.views, group_ids_);
    run_pass(program, feed, task, training_.skipped, [&](const Packet& packet) {
      gather(program, packet, 0, gatherer);
      if (saved_) saved_->witness(packet);
      data_.store_fingerprint(packet);
      if (packet.failure) {
        progress_.unreadable.push_back(positions[packet.position / node_.views]);
        progress_.reasons.push_back(packet.failure->text);
        return;
      }
      const Fingerprint fingerprint = data_.get_fingerprint(packet.ticket.index);
      if (fingerprint.pixel_hash != 0) record.fingerprints.push_back(fingerprint);
      if (packet.id != 0) record.ids.push_back(packet.id);
    });
    check_losses();
    progress_.record.merge(record);
    std::vector<Index> visited;
    std::ranges::set_union(progress_.visited, positions, std::back_inserter(visited));
    progress_.visited = std::move(visited);
    in_pass_ = false;
    update_start_ = Clock::now();
    return std::move(gatherer).finish();
  }

  void record_update() const {
    if (Profile* profile = session_.options().profile)
      profile->record(node_.name + " (fit)", "", 0, update_start_);
  }

  Graph& graph_;
  NodeId id_;
  const GraphNode& node_;
  const Dataset& data_;
  Session& session_;
  Training& training_;
  TrainingLosses& losses_;
  std::vector<std::uint64_t> group_ids_;
  std::uint64_t seed_;
  std::optional<SavedFit> saved_;
  SavedFit::Progress progress_;
  bool in_pass_ = false;
  Clock::time_point update_start_;
};

/// Forgets the states, among those of `fitted`, that the node depends on and that truth went into.
std::vector<NodeId> forget_supervised(Graph& graph, NodeId id, const std::vector<NodeId>& fitted) {
  const Dag dag = Dag::of_fitting(graph);
  const std::vector<NodeId> upstream = dag.upstream({id});
  std::vector<NodeId> forgotten;
  for (const NodeId other : fitted) {
    const std::vector<NodeId> sources = dag.upstream({other});
    const auto reads_truth = [&](NodeId node) { return graph.reads_truth(node); };
    if (other != id && std::count(upstream.begin(), upstream.end(), other) > 0 &&
        std::any_of(sources.begin(), sources.end(), reads_truth)) {
      graph.nodes[other].state = {};
      forgotten.push_back(other);
    }
  }
  return forgotten;
}

/// The node sees items that are new to the estimators before it, which are fitted again without
/// them for this purpose only. The model keeps their states from all the items.
Value fit_held_out(Graph& graph, NodeId id, const std::vector<NodeId>& order, const Dataset& data,
                   Session& session, Training& training, TrainingLosses& losses) {
  const GraphNode& node = graph.nodes[id];
  const Split split = Splitter(data, session).hold_out(node.hold_out, mix(graph.seed, node.name));
  if (split.held_out.empty()) {
    session.warning(message("there are too few images or groups to hold any out for '", node.name,
                            "', so it is fitted on training data"));
    training.fitted_on_training_data.push_back(node.name);
    return Fitter(graph, id, data, session, training, losses).fit();
  }
  Graph trial = graph;
  Training aside{0, training.skipped};
  for (const NodeId other : forget_supervised(trial, id, order))
    trial.nodes[other].state =
        Fitter(trial, other, data.subset(split.training), session, aside, losses).fit();
  training.skipped = std::move(aside.skipped);
  Value state = Fitter(trial, id, data.subset(split.held_out), session, training, losses).fit();
  graph.training_record = trial.training_record;
  return state;
}

}  // namespace

Training train(Graph& graph, const Dataset& data, Session& session) {
  Training training{data.size(), {}};
  const std::vector<NodeId> order = fitting_order(graph);
  if (!graph.classes.empty() && order.empty()) return training;
  const std::vector<std::string> classes = data.classes();
  if (!graph.classes.empty() && graph.classes != classes) {
    throw Error(
        "the graph's classes are fixed, by 'classes' or an imported node, and differ from those "
        "of ",
        data.path());
  }
  graph.classes = classes;
  session.set_classes(classes);
  const Dataset labelled = data.with_classes(classes);
  TrainingLosses losses(labelled);
  for (const NodeId id : order) {
    graph.nodes[id].state =
        graph.nodes[id].hold_out > 0
            ? fit_held_out(graph, id, order, labelled, session, training, losses)
            : Fitter(graph, id, labelled, session, training, losses).fit();
  }
  losses.check_visited_items();
  return training;
}

}  // namespace fovea

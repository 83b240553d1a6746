#include "jobs/evaluate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "jobs/metrics.hpp"
#include "jobs/near_duplicates.hpp"
#include "jobs/predict.hpp"
#include "runtime/activity.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

Report reduce(const Graph& graph, NodeId id, const Value& rows, Session& session) {
  const std::string& name = graph.nodes[id].name;
  const Activity activity(name, "");
  try {
    const auto gathered = [&](const host::Instance& /*node*/, const Pass& /*pass*/,
                              int /*number*/) { return rows; };
    return Report::from(
        host::fit(recipe_of(graph.nodes[id]), session, mix(graph.seed, name), gathered));
  } catch (const Error& error) {
    throw Error("the node '", name, "' failed: ", error.what());
  }
}

template <class Named>
void append(std::vector<Named>& all, std::vector<Named> more, const std::string& node) {
  for (Named& each : more) {
    if (host::index_of(all, each.name)) each.name = node + "." + each.name;
    all.push_back(std::move(each));
  }
}

/// The rows of every reducer, for some of the evaluated items.
class ReducerRows {
 public:
  ReducerRows(const Program& program, bool keeps_item_rows)
      : program_(program), item_rows_(keeps_item_rows ? program.goal().collectors.size() : 0) {
    const Index reducer_count = std::ssize(program.goal().collectors);
    for (Index i = 0; i < reducer_count; ++i)
      gatherers_.emplace_back(Pass{}, program.session().memory().for_rows() / reducer_count);
  }

  /// Returns whether any reducer's rows were left out. With `is_excluded`, only rows that have the
  /// column "accepts_training_items" are added.
  bool add_item(const Packet& packet, bool is_excluded) {
    bool has_omitted_rows = false;
    for (std::size_t i = 0; i < gatherers_.size(); ++i) {
      const std::size_t result = program_.goal().outputs.size() + i;
      const Value& rows = packet.slots[program_.plan().results[result]].value;
      // Going on would drop the item from the figures, where it must count as wrong.
      if (!rows && packet.failure)
        throw Error("cannot evaluate ", packet.ticket.label(), ": ", packet.failure->text);
      const bool accepts_training_items = rows && rows.find("accepts_training_items");
      const bool is_omitted = is_excluded && !accepts_training_items;
      is_retrieval_ |= accepts_training_items;
      if (!is_omitted) gather(program_, packet, result, gatherers_[i]);
      if (!item_rows_.empty()) item_rows_[i].push_back(is_omitted ? Value() : rows);
      has_omitted_rows |= is_omitted;
    }
    return has_omitted_rows;
  }

  bool is_retrieval() const { return is_retrieval_; }

  void reduce_into(Evaluation& evaluation) && {
    std::vector<Value> gathered;
    gathered.reserve(gatherers_.size());
    for (host::Gatherer& gatherer : gatherers_) gathered.push_back(std::move(gatherer).finish());
    evaluation.report = reduce_all(program_.graph(), gathered, program_.session());
    evaluation.rows = std::move(item_rows_);
  }

 private:
  const Program& program_;
  std::vector<host::Gatherer> gatherers_;
  std::vector<std::vector<Value>> item_rows_;
  bool is_retrieval_ = false;
};

bool is_training_item(const TrainingRecord& record, std::uint64_t id, std::uint64_t pixel_hash) {
  return (id != 0 && std::ranges::binary_search(record.ids, id)) ||
         std::ranges::binary_search(record.fingerprints, pixel_hash, {}, &Fingerprint::pixel_hash);
}

std::set<std::string> find_shared_groups(const TrainingRecord& record, const Dataset& data) {
  std::set<std::string> names;
  for (Index position = 0; position < data.size(); ++position) {
    const std::string_view name = data.group(position);
    if (!name.empty() && std::ranges::binary_search(record.group_hashes, hash_group_name(name)))
      names.emplace(name);
  }
  return names;
}

/// The graph's classes that no item of `tested` has.
std::set<std::string> find_untested_classes(const Graph& graph, const Dataset& tested) {
  std::set<std::string> names(graph.classes.begin(), graph.classes.end());
  for (const std::string& name : tested.classes()) names.erase(name);
  return names;
}

/// `class_names` starts with the model's classes.
void warn_of_unknown_classes(const Graph& graph, const Dataset& data,
                             std::span<const std::string> class_names, Session& session) {
  const auto unknown = class_names.subspan(graph.classes.size());
  if (graph.classes.empty() || unknown.empty()) return;
  session.warning(
      fmt::format("{} has {} that the model lacks, so naming a class for them is wrong: {}",
                  data.path(), counted(std::ssize(unknown), "class"), fmt::join(unknown, ", ")));
}

}  // namespace

std::vector<std::string> class_table(const Graph& graph, const Dataset& data) {
  const std::set<std::string> known(graph.classes.begin(), graph.classes.end());
  std::vector<std::string> table = graph.classes;
  for (const std::string& name : data.classes()) {
    if (!known.contains(name)) table.push_back(name);
  }
  return table;
}

std::vector<NodeId> reducers_of(const Graph& graph) {
  std::vector<NodeId> reducers;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].is(host::Kind::reducer)) reducers.push_back(id);
  }
  if (reducers.empty())
    throw UsageError(graph.file, " has no evaluator node, so there is nothing to measure");
  return reducers;
}

Report reduce_all(const Graph& graph, const std::vector<Value>& rows, Session& session) {
  Report all;
  auto next = rows.begin();
  for (const NodeId id : reducers_of(graph)) {
    Report part = reduce(graph, id, *next++, session);
    apply_metric_defaults(part.metrics);
    append(all.metrics, std::move(part.metrics), graph.nodes[id].name);
    append(all.tables, std::move(part.tables), graph.nodes[id].name);
    all.pictures.insert(all.pictures.end(), part.pictures.begin(), part.pictures.end());
  }
  return all;
}

Evaluation evaluate(const Graph& graph, const Dataset& data, Session& session,
                    const EvaluationOptions& options) {
  const auto& sink = options.sink;
  require_fitted(graph, "give --train DATA to 'fovea run'");
  const std::vector<NodeId> reducers = reducers_of(graph);
  const std::vector<std::string> classes = class_table(graph, data);
  warn_of_unknown_classes(graph, data, classes, session);
  session.set_classes(classes);
  const Dataset labelled = data.with_classes(classes);
  const Goal goal{sink ? std::vector{prediction_ports(graph).at(0)} : std::vector<PortId>(),
                  reducers,
                  options.writes ? sinks_of(graph, session, true) : std::vector<NodeId>()};
  const Program program(graph, goal, session, graph.seed);

  const TrainingRecord& record = graph.training_record;
  Evaluation evaluation{data.size(), {}, {}, {}};
  Overlap& overlap = evaluation.overlap;
  ReducerRows test_rows(program, options.keeps_rows);
  // Of all items, for as long as every readable one has been a training item.
  std::optional<ReducerRows> training_rows(std::in_place, program, options.keeps_rows);
  std::vector<Index> tested_positions;
  std::vector<Fingerprint> new_fingerprints;
  const Feed feed =
      record.fingerprints.empty() ? labelled.feed() : labelled.create_fingerprinting_feed();
  run_pass(program, feed, "evaluating", evaluation.skipped, [&](const Packet& packet) {
    data.store_fingerprint(packet);
    const Fingerprint fingerprint = data.get_fingerprint(packet.ticket.index);
    const bool is_seen = is_training_item(record, packet.id, fingerprint.pixel_hash);
    if (is_seen) ++overlap.seen_in_training;
    if (!is_seen && fingerprint.pixel_hash != 0) new_fingerprints.push_back(fingerprint);
    if (!is_seen && !packet.failure) training_rows.reset();
    if (training_rows) training_rows->add_item(packet, false);
    if (test_rows.add_item(packet, is_seen))
      ++overlap.excluded_count;
    else
      tested_positions.push_back(packet.position);
    if (sink) sink(packet, packet.slots[program.plan().results[0]].value);
  });
  overlap.has_training_metrics = training_rows && overlap.excluded_count > 0;
  if (overlap.has_training_metrics) overlap.excluded_count = 0;
  overlap.near_duplicate_count = count_near_duplicates(new_fingerprints, record.fingerprints);
  overlap.shared_groups = find_shared_groups(record, data);
  if (!test_rows.is_retrieval()) {  // where most of a collection is never a query's answer
    overlap.untested_classes = find_untested_classes(
        graph, overlap.has_training_metrics ? data : data.subset(tested_positions));
  }
  if (options.logs_overlap) overlap.log_warnings(data.size(), session);
  std::move(overlap.has_training_metrics ? *training_rows : test_rows).reduce_into(evaluation);
  session.commit_files();
  return evaluation;
}

}  // namespace fovea

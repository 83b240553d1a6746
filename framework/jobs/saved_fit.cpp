#include "jobs/saved_fit.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/activity.hpp"
#include "runtime/keys.hpp"

namespace fovea {
namespace {

const Key shelf = Key().with("fits");

std::string content_of_files(const std::vector<Remark>& remarks) {
  Key key;
  for (const Remark& remark : remarks) {
    if (remark.level == FOVEA_READ_FILE) key = key.with_content(remark.text);
  }
  return key.hex();
}

template <class T>
std::vector<T> copy_of(const Tensor& tensor) {
  return {tensor.values<Index>().begin(), tensor.values<Index>().end()};
}

}  // namespace

SavedFit::SavedFit(const Graph& graph, NodeId id, const Dataset& data,
                   std::span<const std::uint64_t> group_ids, Session& session)
    : data_(data),
      session_(session),
      cache_(*session.options().cache),
      source_output_count_(graph.nodes[graph.source_id()].type->outputs.size()) {
  const Plan plan = plan_pass(graph, {.collectors = {id}, .fitting = id});
  key_ = keys_of_steps(graph, plan, session.classes()).back().with(graph.nodes[id].views);
  sound_ = std::none_of(plan.steps.begin(), plan.steps.end(),
                        [&](const Step& step) { return graph.nodes[step.node].type->closure; });
  data.identify(session);
  for (Index position = 0; position < data.size(); ++position) {
    const Identity& identity = data.identity(data.item(position));
    sound_ &= identity.id != 0 || identity.failed;
    key_ = key_.with(identity.id).with(group_ids.empty() ? 0 : group_ids[data.item(position)]);
    if (plan.steps.back().sees_truth || identity.failed) key_ = key_.with(identity.truth);
  }
}

std::optional<SavedFit::Progress> SavedFit::read() const {
  const auto found = sound_ ? cache_.read(shelf, key_) : std::nullopt;
  if (!found) return std::nullopt;
  const Value& record = found->at(0);
  Progress progress{
      {record["round"].value<int>(),
       {found->at(1), found->at(3) ? std::optional(Pass::from(found->at(3))) : std::nullopt,
        found->at(2)}},
      TrainingRecord::from_value(found->at(4)),
      copy_of<Index>(record["visited"]),
      copy_of<Index>(record["unreadable"]),
      record["reasons"].texts()};
  for (std::string& text : record["remarks"].texts())
    progress.remarks.push_back(
        {"", record["levels"].values<int>()[progress.remarks.size()], std::move(text)});
  if (record["files"].texts().at(0) != content_of_files(progress.remarks)) return std::nullopt;
  // The cause of a failure may have been outside the file, so no cached failure is trusted.
  for (const Index index : progress.unreadable) {
    if (can_load(data_.ticket(index))) return std::nullopt;
  }
  return progress;
}

bool SavedFit::can_load(const Ticket& ticket) const {
  const Activity activity("the data source", ticket.name);
  std::vector<const fovea_value*> outputs(source_output_count_);
  fovea_item item = host::make_item(nullptr, outputs.data());
  bool is_loaded = true;
  try {
    ticket.source->load(session_, *ticket.listing, ticket.index, item);
  } catch (const Error&) {
    is_loaded = false;
  }
  for (const fovea_value* output : outputs) Value::adopt(output);
  return is_loaded;
}

void SavedFit::write(const Progress& progress) {
  const Fit& fit = progress.rounds.fit;
  if (!sound_ || (fit.next && !Cache::is_worth_keeping(std::array{fit.state, fit.working},
                                                       seconds_since(last_written_))))
    return;
  std::vector<int> levels;
  std::vector<std::string> texts;
  for (const Remark& remark : progress.remarks) {
    levels.push_back(remark.level);
    texts.push_back(remark.text);
  }
  const Value record("fovea.fit/1",
                     {{"round", Tensor::scalar(progress.rounds.number)},
                      {"visited", Tensor::of(progress.visited)},
                      {"unreadable", Tensor::of(progress.unreadable)},
                      {"reasons", Tensor::of_texts(progress.reasons)},
                      {"levels", Tensor::of(std::move(levels))},
                      {"remarks", Tensor::of_texts(texts)},
                      {"files", Tensor::of_texts(std::array{content_of_files(progress.remarks)})}});
  cache_.write(shelf, key_,
               std::array{record, fit.state, fit.next ? fit.working : Value(),
                          fit.next ? fit.next->value() : Value(), progress.record.to_value()},
               false);
  last_written_ = Clock::now();
}

void SavedFit::witness(const Packet& packet) {
  sound_ &= packet.id == data_.identity(packet.ticket.index).id &&
            !(packet.failure && packet.failure->step > 0);
}

}  // namespace fovea

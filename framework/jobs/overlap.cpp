#include "jobs/overlap.hpp"

#include <format>
#include <iterator>
#include <ranges>
#include <string>
#include <vector>

#include "support/names.hpp"

namespace fovea {

void Overlap::merge(const Overlap& other) {
  seen_in_training += other.seen_in_training;
  excluded_count += other.excluded_count;
  near_duplicate_count += other.near_duplicate_count;
  has_training_metrics |= other.has_training_metrics;
  shared_groups.insert_range(other.shared_groups);
  std::erase_if(untested_classes,
                [&](const std::string& name) { return !other.untested_classes.contains(name); });
}

std::vector<std::string> Overlap::format_warnings(Index item_count) const {
  std::vector<std::string> warnings;
  if (has_training_metrics || excluded_count > 0) {
    warnings.push_back(std::format(
        "the model was trained on {} of these {}, so {}", seen_in_training,
        counted(item_count, "image"),
        has_training_metrics ? "the metrics are training metrics" : "the metrics exclude them"));
  }
  if (!shared_groups.empty()) {
    warnings.push_back(std::format("the training and the test data share {}: {}",
                                   counted(std::ssize(shared_groups), "group"),
                                   format_name_list(shared_groups)));
  }
  if (!untested_classes.empty()) {
    warnings.push_back(std::format("the metrics include no test image of {}: {}",
                                   counted(std::ssize(untested_classes), "class"),
                                   format_name_list(untested_classes)));
  }
  return warnings;
}

void Overlap::log_warnings(Index item_count, Session& session) const {
  for (const std::string& warning : format_warnings(item_count)) session.warning(warning);
}

Value Overlap::to_value() const {
  return {"fovea.overlap/1",
          {{"counts", Tensor::of<Index>({seen_in_training, excluded_count, near_duplicate_count,
                                         has_training_metrics ? 1 : 0})},
           {"groups", Tensor::of_texts(std::vector(std::from_range, shared_groups))},
           {"classes", Tensor::of_texts(std::vector(std::from_range, untested_classes))}}};
}

Overlap Overlap::from_value(const Value& value) {
  const auto counts = value["counts"].values<Index>();
  return {counts[0],
          counts[1],
          counts[2],
          counts[3] != 0,
          {std::from_range, value["groups"].texts()},
          {std::from_range, value["classes"].texts()}};
}

}  // namespace fovea

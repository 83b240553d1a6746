#include "jobs/training_losses.hpp"

#include <set>
#include <string>
#include <vector>

#include "support/names.hpp"

namespace fovea {

void TrainingLosses::check_all_items() const {
  if (failures_.empty()) return;
  check_fraction(data_.size());
  const std::vector<std::string> classes = data_.listed_classes();
  std::set<int> readable_labels;
  for (Index position = 0; position < data_.size(); ++position) {
    if (!failures_.contains(data_.item(position)))
      readable_labels.insert_range(data_.labels(position));
  }
  std::set<std::string> lost_classes;
  std::string example;
  for (const auto& [item, reason] : failures_) {
    for (const int label : data_.listing().labels_of(item)) {
      // In a collection for search, each file is a class that is named by its path.
      const bool names_file =
          message("/", data_.listing().name(item)).ends_with("/" + classes.at(label));
      if (readable_labels.contains(label) || names_file) continue;
      lost_classes.insert(classes[label]);
      if (example.empty()) example = format_failure(item);
    }
  }
  if (lost_classes.empty()) return;
  throw Error("every training image of ", counted(std::ssize(lost_classes), "class"),
              " failed: ", format_name_list(lost_classes),
              ". Repair or remove those files. The first was ", example);
}

void TrainingLosses::check_fraction(Index item_count) const {
  if (100 * std::ssize(failures_) <= max_failed_percent * item_count) return;
  throw Error(message(failures_.size()), " of ", counted(item_count, "training image"),
              " failed; at most ", max_failed_percent,
              "% may. Repair or remove those files. The first was ",
              format_failure(failures_.begin()->first));
}

std::string TrainingLosses::format_failure(Index item) const {
  return message(data_.listing().name(item), ": ", failures_.at(item));
}

}  // namespace fovea

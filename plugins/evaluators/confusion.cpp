#include "evaluators/confusion.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace fovea {
namespace {

constexpr Index max_dense_class_count = 1024;
constexpr const char* no_class_name = "(no class)";

Report::Table make_dense_table(const ConfusionCounts& counts,
                               const std::vector<std::string>& classes) {
  Array<double> cells({std::ssize(classes), std::ssize(classes) + 1}, 0);
  for (const auto& [indices, count] : counts) cells.matrix()(indices.first, indices.second) = count;
  std::vector<std::string> columns = classes;
  columns.emplace_back(no_class_name);
  return {"confusion", classes, columns, std::move(cells).freeze(), Report::Look::heat_map};
}

Report::Table make_sparse_table(const ConfusionCounts& counts,
                                const std::vector<std::string>& classes) {
  std::vector<std::pair<std::pair<Index, Index>, double>> entries(counts.begin(), counts.end());
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    const auto& [indices, count] = entry;
    return std::pair(indices.first == indices.second, -count);
  });
  std::vector<std::string> row_names;
  std::vector<double> cells;
  for (const auto& [indices, count] : entries) {
    const auto [truth, predicted] = indices;
    const bool has_class = predicted < std::ssize(classes);
    row_names.push_back(classes[truth] + " → " + (has_class ? classes[predicted] : no_class_name));
    cells.insert(cells.end(), {count, static_cast<double>(truth),
                               has_class ? static_cast<double>(predicted) : NAN});
  }
  return {"confusion_pairs",
          std::move(row_names),
          {"items", "true_index", "predicted_index"},
          Tensor::of(std::move(cells), {std::ssize(entries), 3})};
}

}  // namespace

Report::Table make_confusion_table(const ConfusionCounts& counts,
                                   const std::vector<std::string>& classes) {
  return std::ssize(classes) <= max_dense_class_count ? make_dense_table(counts, classes)
                                                      : make_sparse_table(counts, classes);
}

}  // namespace fovea

#include "common/matching.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/box.hpp"

namespace fovea {

std::vector<ExactBox> exact_boxes(const Boxes& boxes, Index classes) {
  std::vector<ExactBox> all(boxes.size());
  if (boxes.exact) {
    const auto v = boxes.exact.matrix<double>();
    for (Index i = 0; i < v.rows; ++i)
      all[i] = {v(i, 0), v(i, 1), v(i, 2), v(i, 3), v(i, 4), v(i, 5)};
  } else {
    const std::vector<Box> corners = boxes_of(boxes.regions.in_original());
    const std::vector<float> scores = scores_of(boxes);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const double width = double{corners[i].x2} - corners[i].x1;
      const double height = double{corners[i].y2} - corners[i].y1;
      all[i] = {corners[i].x1, corners[i].y1, width, height, width * height, scores[i]};
    }
  }
  const std::vector<int> labels = classes_of(boxes);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= classes)
      throw Error("a box has the class ", labels[i], " of ", classes);
    all[i].label = labels[i];
    if (boxes.flags) all[i].flags = boxes.flags.values<std::uint8_t>()[i];
  }
  return all;
}

void sort_detections(std::vector<ExactBox>& detections) {
  std::stable_sort(detections.begin(), detections.end(), [](const ExactBox& a, const ExactBox& b) {
    return a.label != b.label ? a.label < b.label : a.score > b.score;
  });
}

std::vector<Field> voc_matches(std::vector<ExactBox> detections, const std::vector<ExactBox>& truth,
                               double least_overlap) {
  sort_detections(detections);
  std::vector<bool> taken(truth.size());
  std::vector<int> classes;
  std::vector<double> scores;
  std::vector<std::uint8_t> hits;
  for (const ExactBox& detection : detections) {
    std::size_t best = 0;
    double most = -1;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      const double overlap =
          truth[i].label == detection.label ? exact_overlap(detection, truth[i]) : -1;
      if (overlap > most) best = i;
      most = std::max(most, overlap);
    }
    const bool matches = most >= least_overlap;
    if (matches && truth[best].is_optional()) continue;
    classes.push_back(detection.label);
    scores.push_back(detection.score);
    hits.push_back(matches && !taken[best] ? 1 : 0);
    if (matches) taken[best] = true;
  }
  std::vector<int> needed;
  for (const ExactBox& object : truth) {
    if (!object.is_optional()) needed.push_back(object.label);
  }
  return {{"found.class", Tensor::of(std::move(classes))},
          {"found.score", Tensor::of(std::move(scores))},
          {"found.hit", Tensor::of(std::move(hits))},
          {"truth.class", Tensor::of(std::move(needed))}};
}

std::vector<std::vector<Index>> rank_by_class(const Value& rows, Index classes,
                                              const Context& context) {
  const auto labels = rows["found.class"].values<int>();
  const auto scores = rows["found.score"].values<double>();
  std::vector<std::vector<Index>> ranked(classes);
  for (Index row = 0; row < std::ssize(labels); ++row) ranked[labels[row]].push_back(row);
  context.parallel_for(classes, [&](Index c) {
    std::vector<std::pair<double, Index>> keys;
    keys.reserve(ranked[c].size());
    for (const Index row : ranked[c]) keys.emplace_back(scores[row], row);
    std::stable_sort(keys.begin(), keys.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    for (std::size_t i = 0; i < keys.size(); ++i) ranked[c][i] = keys[i].second;
  });
  return ranked;
}

std::vector<Index> count_classes(const Tensor& column, Index classes) {
  std::vector<Index> counts(classes);
  for (const int label : column.values<int>()) ++counts.at(label);
  return counts;
}

}  // namespace fovea

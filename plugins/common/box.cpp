#include "common/box.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"

namespace fovea {

std::vector<Box> boxes_of(const Regions& regions) {
  if (!regions.corners) throw Error("its input describes the whole image, and it needs boxes");
  const auto corners = regions.corners.matrix<float>();
  if (!all_finite(regions.corners.values<float>()))
    throw Error("a box has a coordinate that is not finite");
  std::vector<Box> boxes(corners.rows);
  for (Index i = 0; i < corners.rows; ++i)
    boxes[i] = {corners(i, 0), corners(i, 1), corners(i, 2), corners(i, 3)};
  return boxes;
}

Regions regions_of(std::span<const Box> boxes, const Frame& frame) {
  Array<float> corners({std::ssize(boxes), 4});
  if (!boxes.empty()) std::memcpy(corners.data(), boxes.data(), boxes.size_bytes());
  return {std::move(corners).freeze(), frame};
}

std::vector<int> classes_of(const Boxes& boxes) {
  if (!boxes.classes) return std::vector<int>(boxes.size());
  return {boxes.classes.values<int>().begin(), boxes.classes.values<int>().end()};
}

std::vector<float> scores_of(const Boxes& boxes) {
  if (!boxes.scores) return std::vector<float>(boxes.size());
  const auto scores = boxes.scores.values<float>();
  if (std::any_of(scores.begin(), scores.end(), [](float score) { return std::isnan(score); }))
    throw Error("a box's score is not a number");
  return {scores.begin(), scores.end()};
}

Boxes detections_of(std::vector<ScoredBox> found, const Frame& frame, Index most) {
  for (ScoredBox& each : found) each.box = each.box.clipped(frame);
  std::erase_if(found, [](const ScoredBox& each) { return each.box.empty(); });
  std::stable_sort(found.begin(), found.end(),
                   [](const ScoredBox& a, const ScoredBox& b) { return a.score > b.score; });
  found.resize(std::min(std::ssize(found), most));
  std::vector<Box> boxes;
  std::vector<int> classes;
  std::vector<float> scores;
  std::vector<int> origins;
  for (const ScoredBox& each : found) {
    boxes.push_back(each.box);
    classes.push_back(each.label);
    scores.push_back(each.score);
    origins.push_back(each.origin);
  }
  return {.regions = regions_of(boxes, frame),
          .classes = Tensor::of(std::move(classes)),
          .scores = Tensor::of(std::move(scores)),
          .origins = Tensor::of(std::move(origins))};
}

std::vector<ScoredBox> best_of_each_class(std::vector<ScoredBox> found, Index most) {
  std::map<int, std::vector<float>> scores;
  for (const ScoredBox& each : found) scores[each.label].push_back(each.score);
  std::map<int, std::pair<float, Index>> cutoffs;  // the least score, and how many may have just it
  for (auto& [label, own] : scores) {
    const auto last = own.begin() + std::min(std::ssize(own), most) - 1;
    std::nth_element(own.begin(), last, own.end(), std::greater());
    cutoffs[label] = {*last, std::count(own.begin(), last + 1, *last)};
  }
  std::erase_if(found, [&](const ScoredBox& each) {
    auto& [least, ties] = cutoffs[each.label];
    return each.score < least || (each.score == least && ties-- <= 0);
  });
  return found;
}

std::vector<TruthBox> truth_in(const Boxes& truth, const Frame& frame) {
  const std::vector<Box> boxes = boxes_of(truth.regions.in_frame(frame));
  const std::vector<int> classes = classes_of(truth);
  std::vector<TruthBox> all;
  for (Index i = 0; i < truth.size(); ++i) {
    const Box box = boxes[i].clipped(frame);
    if (!box.empty())
      all.push_back(
          {box, classes[i], !truth.has_flag(i, Boxes::difficult | Boxes::crowd | Boxes::no_area)});
  }
  return all;
}

TruthMatch match_truth(const Box& box, std::span<const TruthBox> truth) {
  TruthMatch match;
  for (const TruthBox& each : truth) {
    if (!each.usable) {
      match.unusable_overlap =
          std::max(match.unusable_overlap, intersection(box, each.box) / box.area());
    } else if (const float overlap = iou(box, each.box); overlap > match.overlap) {
      match.best = &each;
      match.overlap = overlap;
    }
  }
  return match;
}

}  // namespace fovea

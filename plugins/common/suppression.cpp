#include "common/suppression.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

namespace fovea {
namespace {

/// By falling score and then by index. Each is one integer, which sorts fastest.
std::vector<Index> ranking(std::span<const float> scores) {
  std::vector<std::uint64_t> keys(scores.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(scores[i] + 0.0F);  // -0 becomes 0
    keys[i] = std::uint64_t{bits >> 31 != 0 ? bits : bits ^ 0x7fffffffU} << 32 | i;
  }
  std::sort(keys.begin(), keys.end());
  std::vector<Index> order(keys.size());
  std::transform(keys.begin(), keys.end(), order.begin(),
                 [](std::uint64_t key) { return key & 0xffffffffU; });
  return order;
}

/// Cuts one axis into cells about as long as the mean box.
class Axis {
 public:
  Axis(std::span<const Box> boxes, float Box::* low, float Box::* high) {
    double end = -HUGE_VAL;
    double lengths = 0;
    for (const Box& box : boxes) {
      start_ = std::min<double>(start_, box.*low);
      end = std::max<double>(end, box.*high);
      lengths += std::abs(double{box.*high} - box.*low);
    }
    const auto count = static_cast<double>(boxes.size());
    if (!(end > start_ && lengths > 0)) return;
    cells = static_cast<int>(
        std::max(1.0, std::min({(end - start_) * count / lengths, std::sqrt(count) / 2, 128.0})));
    scale_ = cells / (end - start_);
  }

  int cell(float position) const {
    return static_cast<int>(std::clamp((position - start_) * scale_, 0.0, cells - 1.0));
  }

  int cells = 1;

 private:
  double start_ = FLT_MAX;
  double scale_ = 0;
};

/// The kept boxes, each listed in every cell that it touches. Boxes that overlap share a cell.
class KeptBoxes {
 public:
  explicit KeptBoxes(std::span<const Box> boxes)
      : across_(boxes, &Box::x1, &Box::x2),
        down_(boxes, &Box::y1, &Box::y2),
        cells_(across_.cells * down_.cells) {}

  void add(const Box& box, int group) {
    any_cell(box, [&](std::vector<Entry>& cell) {
      cell.push_back({box, group});
      return false;
    });
  }

  template <class Measure>
  bool suppress(const Box& box, int group, Measure measure, float threshold) {
    const auto overlaps = [&](const Entry& kept) {
      return (kept.group == group) & (measure(kept.box, box) > threshold);
    };
    const auto holds_overlap = [&](const std::vector<Entry>& cell) {
      return std::any_of(cell.begin(), cell.end(), overlaps);
    };
    // A box that suppresses this one most likely covers its centre, so that cell goes first.
    const float x = box.x1 / 2 + box.x2 / 2;
    const float y = box.y1 / 2 + box.y2 / 2;
    return any_cell({x, y, x, y}, holds_overlap) || any_cell(box, holds_overlap);
  }

 private:
  struct Entry {
    Box box;
    int group;
  };

  template <class Test>
  bool any_cell(const Box& box, const Test& test) {
    const int left = across_.cell(box.x1);
    const int right = across_.cell(box.x2);
    for (int y = down_.cell(box.y1), bottom = down_.cell(box.y2); y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        if (test(cells_[y * across_.cells + x])) return true;
      }
    }
    return false;
  }

  Axis across_;
  Axis down_;
  std::vector<std::vector<Entry>> cells_;
};

}  // namespace

std::vector<Index> greedy_nms(std::span<const Box> boxes, std::span<const float> scores,
                              std::span<const int> groups, Overlap measure, float threshold,
                              Index most) {
  const auto by_iou = [](const Box& a, const Box& b) { return iou(a, b); };
  const auto by_share = [](const Box& a, const Box& b) { return share_of_smaller(a, b); };
  KeptBoxes grid(boxes);
  std::vector<Index> kept;
  for (const Index i : ranking(scores)) {
    if (std::ssize(kept) == most) break;
    if (measure == Overlap::iou ? grid.suppress(boxes[i], groups[i], by_iou, threshold)
                                : grid.suppress(boxes[i], groups[i], by_share, threshold))
      continue;
    grid.add(boxes[i], groups[i]);
    kept.push_back(i);
  }
  return kept;
}

std::vector<Index> soft_nms(std::span<const Box> boxes, std::span<float> scores,
                            std::span<const int> groups, const SoftNmsOptions& options) {
  std::vector<Index> left(boxes.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<Index> kept;
  while (std::ssize(kept) < options.most) {
    std::erase_if(left, [&](Index i) { return !(scores[i] > options.floor); });
    if (left.empty()) break;
    const auto best = std::max_element(left.begin(), left.end(),
                                       [&](Index a, Index b) { return scores[a] < scores[b]; });
    kept.push_back(*best);
    left.erase(best);
    for (const Index i : left) {
      const float overlap =
          groups[i] == groups[kept.back()] ? iou(boxes[i], boxes[kept.back()]) : 0;
      if (overlap <= (options.gaussian ? 0 : options.threshold)) continue;
      scores[i] =
          options.floor +
          (scores[i] - options.floor) *
              (options.gaussian ? std::exp(-overlap * overlap / options.sigma) : 1 - overlap);
    }
  }
  return kept;
}

}  // namespace fovea

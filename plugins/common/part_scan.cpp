#include "common/part_scan.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace fovea {
namespace {

/// The levels from the first that has half the resolution. In a tiny image it is one with no cells.
Maps root_levels(const Maps& pyramid) {
  for (const Maps::Level& level : pyramid.levels) {
    if (level.cells.shape()[2] != hog_channels)
      throw Error("it needs the cells of descriptor.hog_cells");
  }
  const Frame& finest = pyramid.levels.at(0).frame;
  const auto size_of = [](const Frame& frame) { return frame.width + frame.height; };
  const auto first = std::min_element(pyramid.levels.begin(), pyramid.levels.end(),
                                      [&](const auto& a, const auto& b) {
                                        return std::abs(2 * size_of(a.frame) - size_of(finest)) <
                                               std::abs(2 * size_of(b.frame) - size_of(finest));
                                      });
  if (2 * size_of(first->frame) < 1.05 * size_of(finest)) return {{first, pyramid.levels.end()}};
  return {{{Array<float>({0, 0, hog_channels}).freeze(),
            finest.resized(finest.width / 2, finest.height / 2)}}};
}

const WindowPlaces::Places* on_level(const PartScan::Places& places, std::size_t level) {
  const auto found = std::find_if(places.begin(), places.end(),
                                  [&](const auto& each) { return each.level == level; });
  return found == places.end() ? nullptr : &*found;
}

/// From a part's anchor to the furthest cell outside the level that it can come to lie on.
constexpr Index slack = part_reach + 3;

}  // namespace

PartSide::PartSide(const PartLayout& component, const std::optional<LinearModel>& model,
                   bool is_mirrored)
    : layout(is_mirrored ? component.mirrored() : component), mirrored(is_mirrored) {
  if (!model) return;
  const auto weights = model->weights.reshaped({layout.length()}).values<float>();
  const auto filter = [&](Index start, const WindowShape& shape) {
    std::vector<float> cells(&weights[start],
                             &weights[start] + shape.rows * shape.cols * hog_channels);
    if (mirrored) mirror_hog(cells, shape.cols);
    return CellGrid(Tensor::of(std::move(cells), {shape.rows, shape.cols, hog_channels}), 0);
  };
  root = filter(0, layout.shape);
  bias = model->bias;
  for (Index part = 0; part < std::ssize(layout.anchors); ++part) {
    parts.push_back(filter(layout.part_start(part), {part_side, part_side}));
    const auto costs = weights.subspan(layout.part_start(part) + part_length, 4);
    auto& own = gains.emplace_back();
    for (Index move = -part_reach; move <= part_reach; ++move) {
      const auto x = move_features(mirrored ? -move : move);
      const auto y = move_features(move);
      own[part_reach + move] = costs[0] * x[0] + costs[1] * x[1];
      own[part_moves + part_reach + move] = costs[2] * y[0] + costs[3] * y[1];
    }
  }
}

PartMixture::PartMixture(int class_label, std::vector<PartSide> all)
    : label(class_label), sides(std::move(all)) {
  std::vector<CellGrid> filters;
  for (const PartSide& side : sides)
    filters.insert(filters.end(), side.parts.begin(), side.parts.end());
  if (filters.empty()) return;
  const Index count = (std::ssize(filters) + maps_at_once - 1) / maps_at_once * maps_at_once;
  bank = FilterBank(filters, count);
  Array<float> table({2 * part_moves, count}, 0);
  Index column = 0;
  for (const PartSide& side : sides) {
    for (const auto& own : side.gains) {
      for (Index move = 0; move < 2 * part_moves; ++move) table.matrix()(move, column) = own[move];
      ++column;
    }
  }
  gains = std::move(table).freeze();
}

PartScan::PartScan(const Maps& pyramid, double overhang, Index longest_root)
    : roots_(root_levels(pyramid), overhang, longest_root) {
  const std::size_t count = root_levels(pyramid).levels.size();
  for (std::size_t level = 0; level < count; ++level)
    fine_.emplace_back(pyramid.levels[level].cells,
                       2 * roots_.margin(longest_root) + slack + part_side);
}

void PartScan::add_part_scores(const PartMixture& mixture, std::size_t level,
                               const std::vector<Places>& places,
                               std::vector<std::vector<float>>& scores) const {
  // The responses that any root on this level can reach. Those wholly outside the image are zero.
  Anchor low{INT32_MAX, INT32_MAX};
  Anchor high{INT32_MIN, INT32_MIN};
  for (std::size_t s = 0; s < places.size(); ++s) {
    const WindowPlaces::Places* own = on_level(places[s], level);
    if (!own) continue;
    for (const Anchor& anchor : mixture.sides[s].layout.anchors) {
      const Anchor first{2 * own->first.y + anchor.y, 2 * own->first.x + anchor.x};
      low = {std::min(low.y, first.y - part_reach), std::min(low.x, first.x - part_reach)};
      high = {std::max(high.y, first.y + 2 * own->rows + part_reach),
              std::max(high.x, first.x + 2 * own->cols + part_reach)};
    }
  }
  if (low.y > high.y) return;
  const Index count = mixture.gains.cols();
  Array<float> responses({high.y - low.y, (high.x - low.x) * count}, 0);
  const Matrix<float> maps = responses.matrix();
  const Index left = std::max(low.x, 1 - part_side);
  const Index width = std::min(high.x, fine_[level].cols()) - left;
  for (Index y = std::max(low.y, 1 - part_side);
       y < std::min(high.y, fine_[level].rows()) && width > 0; ++y)
    mixture.bank.add_correlations(fine_[level], y, left,
                                  {&maps(y - low.y, (left - low.x) * count), width, count});
  distance_transform(maps, mixture.gains.matrix<float>());

  Index first_map = 0;
  for (std::size_t s = 0; s < places.size(); first_map += std::ssize(mixture.sides[s++].parts)) {
    const WindowPlaces::Places* own = on_level(places[s], level);
    for (Index y = 0; own && y < own->rows; ++y) {
      float* out = &scores[s][own->first_key + y * own->cols];
      Index map = first_map;
      for (const Anchor& anchor : mixture.sides[s].layout.anchors) {
        const float* best =
            &maps(2 * (own->first.y + y) + anchor.y - part_reach - low.y,
                  (2 * own->first.x + anchor.x - part_reach - low.x) * count + map++);
        for (Index x = 0; x < own->cols; ++x) out[x] += best[2 * x * count];
      }
    }
  }
}

std::vector<std::vector<float>> PartScan::scores(const PartMixture& mixture,
                                                 const std::vector<Places>& places) const {
  std::vector<std::vector<float>> all(places.size());
  for (std::size_t s = 0; s < places.size(); ++s) {
    const PartSide& side = mixture.sides[s];
    if (side.root) all[s] = roots_.scores(places[s], *side.root, side.bias);
  }
  for (std::size_t level = 0; mixture.gains && level < fine_.size(); ++level)
    add_part_scores(mixture, level, places, all);
  return all;
}

void PartScan::copy(const PartSide& side, const Places& places, Index key, float* out) const {
  roots_.copy(places, key, out);
  const auto [level, root] = WindowPlaces::locate(places, key);
  for (Index part = 0; part < std::ssize(side.parts); ++part) {
    const Anchor& anchor = side.layout.anchors[part];
    const Anchor first{2 * root.y + anchor.y - part_reach, 2 * root.x + anchor.x - part_reach};
    std::array<float, part_moves * part_moves> totals{};
    fine_[level].correlate(side.parts[part], first.y, first.x,
                           {totals.data(), part_moves, part_moves});
    for (Index i = 0; i < std::ssize(totals); ++i)
      totals[i] += side.gains[part][i % part_moves] + side.gains[part][part_moves + i / part_moves];
    const auto [y, x] =
        std::div(std::max_element(totals.begin(), totals.end()) - totals.begin(), part_moves);
    float* own = out + side.layout.part_start(part);
    fine_[level].copy({first.y + y, first.x + x, part_side, part_side}, own);
    std::copy_n(move_features(x - part_reach).begin(), 2, own + part_length);
    std::copy_n(move_features(y - part_reach).begin(), 2, own + part_length + 2);
  }
  if (side.mirrored) side.layout.mirror_example({out, out + side.layout.length()});
}

}  // namespace fovea

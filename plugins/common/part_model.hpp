// One component of a deformable part model (Felzenszwalb, Girshick, McAllester and Ramanan, 2010).
#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <vector>

#include "common/distance_transform.hpp"
#include "common/hog_cells.hpp"
#include "common/window_scan.hpp"

namespace fovea {

/// In cells of twice the root's resolution.
inline constexpr Index part_side = 6;
inline constexpr Index part_length = part_side * part_side * hog_channels;

/// A part's top left cell at rest, from the root's.
struct Anchor {
  Index y = 0;
  Index x = 0;
};

/// Weights and examples have one layout: the root's cells, then for each part its cells and the
/// `move_features` along x and along y.
struct PartLayout {
  static constexpr Index part_stride = part_length + 4;

  Index root_length() const { return shape.rows * shape.cols * hog_channels; }
  Index part_start(Index part) const { return root_length() + part * part_stride; }
  Index length() const { return part_start(std::ssize(anchors)); }

  /// A root that is narrower than a part has it stick out on both sides.
  static Index least_anchor(Index root_side) {
    return std::min<Index>(0, root_side - part_side / 2);
  }
  static Index most_anchor(Index root_side) {
    return 2 * root_side - part_side - least_anchor(root_side);
  }

  /// Both keep the score of an example that is mirrored along with the weights.
  PartLayout mirrored() const;
  void mirror_example(std::span<float> example) const;

  WindowShape shape;
  std::vector<Anchor> anchors{};
};

/// The square of a move and the move itself, scaled and shifted to lie from 0 to 4.
std::array<float, 2> move_features(Index move);

/// Makes each move cost at least `least` times its square, which the solver does not ensure.
Tensor with_stiff_parts(const PartLayout& layout, const Tensor& weights, float least);

/// Mirrors some of these roots, so that all face the same way.
Tensor facing_one_way(const Tensor& roots, const WindowShape& shape);

/// Puts `count` parts where the root's positive weights are strongest, and returns weights to start
/// from: the root's, and faint enlarged copies for the parts.
Tensor add_parts(PartLayout& layout, const Tensor& root, Index count);

}  // namespace fovea

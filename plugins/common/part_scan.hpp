#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "common/mining.hpp"
#include "common/part_model.hpp"

namespace fovea {

/// A component as it faces one way, ready for scanning.
struct PartSide {
  /// A model without weights has places and examples, but no scores.
  PartSide(const PartLayout& component, const std::optional<LinearModel>& model, bool is_mirrored);

  PartLayout layout;
  bool mirrored;
  std::optional<CellGrid> root;
  float bias = 0;
  std::vector<CellGrid> parts;
  std::vector<std::array<float, 2 * part_moves>> gains;  ///< of each part, as in distance_transform
};

/// The sides of one class's components, whose parts are correlated together.
struct PartMixture {
  PartMixture(int class_label, std::vector<PartSide> all);

  int label;
  std::vector<PartSide> sides;
  FilterBank bank;
  Tensor gains;
};

/// A pyramid of HOG cells in which roots lie an octave above their parts.
class PartScan {
 public:
  using Places = std::vector<WindowPlaces::Places>;

  PartScan(const Maps& pyramid, double overhang, Index longest_root);

  const WindowScan& roots() const { return roots_; }

  /// For each side, by key, the score of the best arrangement of its parts. `places` has those of
  /// each side, and may lack levels.
  std::vector<std::vector<float>> scores(const PartMixture& mixture,
                                         const std::vector<Places>& places) const;

  /// The example of that arrangement, facing as the component does.
  void copy(const PartSide& side, const Places& places, Index key, float* out) const;

 private:
  void add_part_scores(const PartMixture& mixture, std::size_t level,
                       const std::vector<Places>& places,
                       std::vector<std::vector<float>>& scores) const;

  WindowScan roots_;
  std::vector<CellGrid> fine_;  ///< for each level of the roots
};

}  // namespace fovea

// What the detectors that learn from windows share.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/mining.hpp"
#include "common/window_scan.hpp"
#include "fovea/random.hpp"

namespace fovea {

/// For a first pass: the class, width and height of each usable box, in this frame.
Field box_sizes(const Boxes& truth, const Frame& frame);
/// From that pass. Throws if there is no box.
std::vector<std::vector<Point>> sizes_by_class(const Round& round);

/// The checked rows of a state's "shapes": class, rows and columns.
std::vector<std::pair<int, WindowShape>> shapes_in(const Value& state);

/// Names each class of the state's "shapes" for which no model got a positive.
void warn_of_unlearnt_classes(const Round& round);

/// Sorts the windows of one image into examples. An object's positive is the window that overlaps
/// it most or, among those that overlap it well, the one that scores most.
class WindowExamples {
 public:
  WindowExamples(const Boxes& truth, const Frame& frame, double negative_overlap,
                 std::uint64_t seed);

  /// Whether windows of this size could be positives of the class.
  bool could_be_positive(int label, const Box& window) const;

  /// Offers a model's windows to the objects of its class, and returns the background that scores
  /// above `floor`. Without `scores`, background gets random ones.
  std::vector<Miner::Candidate> sort(Index model, int label,
                                     const std::vector<WindowPlaces::Places>& places,
                                     std::span<const float> scores, float floor);

  /// The keys of the windows of this model that have won an object.
  std::vector<Index> positives(Index model) const;

  /// For each object of the class, a few more windows that overlap it well, at random.
  std::vector<Index> near_misses(int label, const std::vector<WindowPlaces::Places>& places,
                                 Index count);

 private:
  struct Choice {
    void consider(float overlap, std::span<const float> scores, Index its_model, Index its_key);

    std::pair<bool, float> merit;  ///< true and a score, or false and an overlap
    Index model = -1;
    Index key = 0;
  };

  Frame frame_;
  double negative_overlap_;
  Random random_;
  std::vector<TruthBox> objects_;
  std::vector<Choice> choices_;
};

}  // namespace fovea

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/products.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr Index most_values = 1 << 28;

struct PlacedWord {
  float x;
  float y;
  int id;
};

struct Level {
  int cells;  ///< along a side
  int span;   ///< of a window, in cells
  float weight;

  Index windows() const { return cells - span + 1; }
};

/// The weights sum to 1. Lazebnik's are in proportion to the side, but for the coarsest level,
/// which weighs as much as the next.
std::vector<Level> levels_of(const std::vector<int>& grids, bool lazebnik, bool overlap) {
  const int coarsest = *std::min_element(grids.begin(), grids.end());
  std::vector<Level> levels;
  float total = 0;
  for (const int side : grids) {
    const int span = overlap ? 2 : 1;
    levels.push_back({span * side, span,
                      static_cast<float>(lazebnik ? (side == coarsest ? 2 * side : side) : 1)});
    total += levels.back().weight;
  }
  for (Level& level : levels) level.weight /= total;
  return levels;
}

/// Adds each word to the histogram of its cell, in a grid of `cells` along each side.
void count_words(std::span<const PlacedWord> words, const Box& area, int cells, Index vocabulary,
                 float* out) {
  const float across = static_cast<float>(cells) / area.width();
  const float down = static_cast<float>(cells) / area.height();
  // This order also maps NaN to 0.
  const auto cell_at = [last = static_cast<float>(cells - 1)](float position) {
    return static_cast<int>(std::max(0.0F, std::min(position, last)));
  };
  // Neighbours often share a count, and would wait for each other. So the halves take turns.
  const auto add = [&](const PlacedWord& word) {
    out[(cell_at((word.y - area.y1) * down) * cells + cell_at((word.x - area.x1) * across)) *
            vocabulary +
        word.id] += 1;
  };
  const std::size_t half = words.size() / 2;
  for (std::size_t i = 0; i < half; ++i) {
    add(words[i]);
    add(words[half + i]);
  }
  if (words.size() % 2 == 1) add(words.back());
}

/// Sums the cells of each window of 2 x 2, and returns the total.
double add_windows(Matrix<const float> cells, Index windows, Matrix<float> out) {
  for (Index window = 0; window < out.rows; ++window) {
    for (const Index step : {Index{0}, Index{1}, windows + 1, windows + 2})
      add_scaled(1, cells.row(window + window / windows + step), out.row(window));
  }
  return std::accumulate(out.data, out.data + out.rows * out.cols, 0.0);
}

/// After Lazebnik, Schmid and Ponce (2006). `out` starts as zeros.
void spatial_pyramid(std::span<const PlacedWord> words, const Box& area, Index vocabulary,
                     const std::vector<Level>& levels, std::span<float> out) {
  for (const Level& level : levels) {
    const Matrix<float> windows{out.data(), level.windows() * level.windows(), vocabulary};
    auto votes = static_cast<double>(words.size());
    if (level.span == 1) {
      count_words(words, area, level.cells, vocabulary, out.data());
    } else {
      Array<float> cells({level.cells * level.cells, vocabulary}, 0);
      count_words(words, area, level.cells, vocabulary, cells.data());
      votes = add_windows(cells.matrix(), level.windows(), windows);
    }
    const float share = level.weight / static_cast<float>(std::max(votes, 1.0));
    for (float& count : out.first(windows.rows * vocabulary)) count *= share;
    out = out.subspan(windows.rows * vocabulary);
  }
}

/// `words` is sorted by y.
void select_within(const std::vector<PlacedWord>& words, const Box& box,
                   std::vector<PlacedWord>& inside) {
  const auto from = [&](float y) {
    return std::partition_point(words.begin(), words.end(),
                                [&](const PlacedWord& word) { return word.y < y; });
  };
  inside.clear();
  if (box.empty()) return;
  std::copy_if(from(box.y1), from(box.y2), std::back_inserter(inside),
               [&](const PlacedWord& word) { return word.x >= box.x1 && word.x < box.x2; });
}

struct SpatialPyramid : Transform {
  static constexpr About about{
      "encoder.spatial_pyramid",
      "Histograms of words over grids of cells, as one vector for the image or for each box."};

  Input<Words> words{this, "words", "With their places."};
  OptionalInput<Boxes> boxes{this, "boxes", "Each gets the words whose centres it holds."};
  Output<Vectors> vectors{this, "vectors", "Sums to 1; zeros if there are no words."};
  Param<std::vector<int>> grids{
      this,
      "grids",
      {2, 4},
      "Cells along each side, for each level. [1] is a plain bag of words.",
      {1, 64}};
  Param<std::string> weights{
      this, "weights", "equal",
      "Of the levels. 'lazebnik' favours the finer ones, as the pyramid match kernel does.",
      one_of({"equal", "lazebnik"})};
  Param<bool> overlap{this, "overlap", false,
                      "Add windows halfway between the cells: 2 * side - 1 along each side."};

  void process(Item& item) const override {
    const std::vector<Level> levels = levels_of(*grids, *weights == "lazebnik", *overlap);
    const Words given = item[words];
    const Regions regions = item.has(boxes) ? item[boxes].regions : Regions();
    const Index rows = regions.corners ? regions.corners.rows() : 1;
    Index cells = 0;
    for (const Level& level : levels) cells += level.windows() * level.windows();
    if (given.vocabulary > most_values ||
        rows * cells > most_values / std::max<Index>(given.vocabulary, 1)) {
      throw Error("pyramids of ", cells, " cells and ", given.vocabulary, " words for ", rows,
                  " regions are too large");
    }
    const auto places = given.places.matrix<float>();
    const auto ids = given.ids.values<int>();
    std::vector<PlacedWord> placed(places.rows);
    for (Index i = 0; i < places.rows; ++i) placed[i] = {places(i, 0), places(i, 1), ids[i]};

    Array<float> pyramids({rows, cells * given.vocabulary}, 0);
    if (regions.corners) {
      std::stable_sort(placed.begin(), placed.end(),
                       [](const PlacedWord& a, const PlacedWord& b) { return a.y < b.y; });
      std::vector<PlacedWord> inside;
      Index row = 0;
      for (const Box& box : boxes_of(regions.in_frame(given.frame))) {
        select_within(placed, box, inside);
        spatial_pyramid(inside, box, given.vocabulary, levels, pyramids.matrix().row(row++));
      }
    } else {
      const Box whole{0, 0, static_cast<float>(given.frame.width),
                      static_cast<float>(given.frame.height)};
      spatial_pyramid(placed, whole, given.vocabulary, levels, pyramids.values());
    }
    item.set(vectors, {std::move(pyramids).freeze(), regions});
  }
};

FOVEA_NODE(SpatialPyramid);

}  // namespace
}  // namespace fovea

#include "classifiers/tree_growing.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr Index most_bins = 256;
constexpr Index values_for_edges = 2048;
constexpr Index features_per_task = 16;

/// Halfway between distinct values of a sample, evenly spread among them.
std::vector<float> edges_of(std::span<const float> values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  std::vector<float> sample{*lowest, *highest};
  const Index count = std::min(std::ssize(values), values_for_edges);
  for (Index i = 0; i < count; ++i) sample.push_back(values[i * std::ssize(values) / count]);
  std::sort(sample.begin(), sample.end());
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  const Index bins = std::min(std::ssize(sample), most_bins);
  std::vector<float> edges;
  for (Index bin = 1; bin < bins; ++bin) {
    const float* above = &sample[bin * std::ssize(sample) / bins];
    const float middle = std::midpoint(above[-1], *above);
    edges.push_back(middle < *above ? middle : above[-1]);
  }
  return edges;
}

/// A binary search with no branch to mispredict. `edges` is padded with infinities.
std::uint8_t bin_of(float value, const std::array<float, most_bins>& edges) {
  unsigned bin = 0;
  for (unsigned step = most_bins / 2; step > 0; step /= 2)
    bin += step * static_cast<unsigned>(edges[bin + step - 1] < value);
  return static_cast<std::uint8_t>(bin);
}

class Grower {
 public:
  Grower(const BinnedVectors& binned, const TreeOptions& options, Random& random)
      : bins_(binned.bins.matrix<std::uint8_t>()),
        edges_(binned.edges),
        options_(options),
        random_(random),
        features_(all_rows(bins_.rows)),
        tries_(std::max<Index>(
            1, std::lround(options.features > 0 ? options.features * static_cast<double>(bins_.rows)
                                                : std::sqrt(bins_.rows)))) {}

  Tree grow(std::vector<Sample> samples) {
    for (const Sample& sample : samples)
      totals_.resize(std::max<std::size_t>(totals_.size(), sample.label + 1));
    Tree tree;
    std::deque<std::pair<std::span<Sample>, int>> waiting{{samples, 0}};
    for (int next = 1; !waiting.empty(); waiting.pop_front()) {
      const auto [own, depth] = waiting.front();
      tally(own);
      const Split split =
          present_.size() > 1 && (depth < options_.max_depth || options_.max_depth == 0)
              ? best_split(own)
              : Split();
      if (split.feature == Tree::leaf) {
        add_leaf(tree);
        continue;
      }
      const auto bins = bins_.row(split.feature);
      const auto middle = std::stable_partition(own.begin(), own.end(), [&](const Sample& sample) {
        return bins[sample.row] <= split.bin;
      });
      tree.nodes.push_back({split.feature, edges_[split.feature][split.bin], next, next + 1});
      next += 2;
      waiting.emplace_back(std::span(own.begin(), middle), depth + 1);
      waiting.emplace_back(std::span(middle, own.end()), depth + 1);
    }
    return tree;
  }

 private:
  struct Split {
    int feature = Tree::leaf;
    int bin = 0;
    double purity = 0;  ///< over both sides, the squared class weights over the side's weight
  };
  struct Entry {
    int bin;
    int label;
    float weight;
  };

  void tally(std::span<const Sample> samples) {
    for (const int label : present_) totals_[label] = 0;
    present_.clear();
    total_ = 0;
    for (const Sample& sample : samples) {
      if (totals_[sample.label] == 0) present_.push_back(sample.label);
      totals_[sample.label] += sample.weight;
      total_ += sample.weight;
    }
  }

  void add_leaf(Tree& tree) {
    std::stable_sort(present_.begin(), present_.end(),
                     [&](int a, int b) { return totals_[a] > totals_[b]; });
    const auto first = static_cast<int>(tree.votes.size());
    for (const int label : present_)
      tree.votes.push_back({label, static_cast<float>(totals_[label] / total_)});
    tree.nodes.push_back({Tree::leaf, 0, first, static_cast<int>(tree.votes.size())});
  }

  /// It tries more features if none so far can be split.
  Split best_split(std::span<const Sample> samples) {
    Split best;
    for (Index i = 0; i < bins_.rows && (i < tries_ || best.feature == Tree::leaf); ++i) {
      std::swap(features_[i], features_[i + random_.below(bins_.rows - i)]);
      sort_by(bins_.row(features_[i]), samples);
      if (sorted_.front().bin != sorted_.back().bin) sweep(static_cast<int>(features_[i]), best);
    }
    return best;
  }

  void sort_by(std::span<const std::uint8_t> bins, std::span<const Sample> samples) {
    sorted_.resize(samples.size());
    if (samples.size() < 24) {
      for (std::size_t i = 0; i < samples.size(); ++i) {
        const Entry entry{bins[samples[i].row], samples[i].label, samples[i].weight};
        std::size_t at = i;
        for (; at > 0 && sorted_[at - 1].bin > entry.bin; --at) sorted_[at] = sorted_[at - 1];
        sorted_[at] = entry;
      }
      return;
    }
    std::array<int, most_bins> starts{};
    for (const Sample& sample : samples) ++starts[bins[sample.row]];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (const Sample& sample : samples)
      sorted_[starts[bins[sample.row]]++] = {bins[sample.row], sample.label, sample.weight};
  }

  /// Moves the samples to the low side one by one, and keeps both sums of squares up to date.
  void sweep(int feature, Split& best) {
    low_.resize(totals_.size());
    double low_weight = 0;
    double low_squares = 0;
    double high_squares = 0;
    for (const int label : present_) {
      low_[label] = 0;
      high_squares += totals_[label] * totals_[label];
    }
    for (Index i = 0; i + options_.min_leaf < std::ssize(sorted_); ++i) {
      const auto [bin, label, weight] = sorted_[i];
      low_squares += weight * (2 * low_[label] + weight);
      high_squares -= weight * (2 * (totals_[label] - low_[label]) - weight);
      low_[label] += weight;
      low_weight += weight;
      const double purity =
          low_squares / low_weight + high_squares / std::max(total_ - low_weight, 1e-7 * total_);
      if (purity > best.purity && bin != sorted_[i + 1].bin && i + 1 >= options_.min_leaf)
        best = {feature, (bin + sorted_[i + 1].bin - 1) / 2, purity};
    }
  }

  Matrix<const std::uint8_t> bins_;
  const std::vector<std::vector<float>>& edges_;
  const TreeOptions& options_;
  Random& random_;
  std::vector<Index> features_;
  Index tries_;
  std::vector<int> present_;  ///< the classes of the node at hand
  std::vector<double> totals_;
  std::vector<double> low_;
  double total_ = 0;
  std::vector<Entry> sorted_;
};

}  // namespace

BinnedVectors::BinnedVectors(Matrix<const float> vectors, const Context& context)
    : edges(vectors.cols) {
  Array<std::uint8_t> all({vectors.cols, vectors.rows});
  context.parallel_chunks(vectors.cols, features_per_task, [&](Index first, Index count) {
    Array<float> columns({count, vectors.rows});
    for (Index row = 0; row < vectors.rows; ++row) {
      for (Index k = 0; k < count; ++k) columns[k * vectors.rows + row] = vectors(row, first + k);
    }
    for (Index k = 0; k < count; ++k) {
      const std::span<float> values = columns.matrix().row(k);
      edges[first + k] = edges_of(values);
      std::array<float, most_bins> padded{};
      std::fill(std::copy(edges[first + k].begin(), edges[first + k].end(), padded.begin()),
                padded.end(), INFINITY);
      std::transform(values.begin(), values.end(), &all.matrix()(first + k, 0),
                     [&](float value) { return bin_of(value, padded); });
    }
  });
  bins = std::move(all).freeze();
}

Tree grow_tree(const BinnedVectors& binned, std::vector<Sample> samples, const TreeOptions& options,
               Random& random) {
  return Grower(binned, options, random).grow(std::move(samples));
}

}  // namespace fovea

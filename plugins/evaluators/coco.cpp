#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "evaluators/box_evaluator.hpp"
#include "evaluators/precision.hpp"

namespace fovea {
namespace {

constexpr int thresholds = 10;
constexpr int ranges = 4;  // all, small, medium, large
constexpr int most_detections = 100;

/// A bit for each IoU threshold.
using Bits = std::uint16_t;
constexpr Bits all_thresholds = (1 << thresholds) - 1;

/// NumPy's linspace(0.5, 0.95, 10), to the last bit.
constexpr double threshold(int index) {
  return index == thresholds - 1 ? 0.95 : index * ((0.95 - 0.5) / (thresholds - 1)) + 0.5;
}

bool in_range(double area, int range) {
  constexpr std::array<double, ranges> least{0, 0, 32 * 32, 96 * 96};
  constexpr std::array<double, ranges> most{1e10, 32 * 32, 96 * 96, 1e10};
  return std::min(area - least[range], most[range] - area) >= 0;  // no branch to mispredict
}

bool counts(const ExactBox& object, int range) {
  return !object.is_optional() && in_range(object.area, range);
}

/// Matches one image's detections, which come best first within each class.
class Matcher {
 public:
  explicit Matcher(const std::vector<ExactBox>& truth) : truth_(truth), taken_(truth.size()) {}

  /// Appends, for each range, the thresholds at which the detection is a hit, then a miss.
  void match(const ExactBox& detection, std::vector<Bits>& outcomes) {
    candidates_.clear();
    double most = 0;
    for (std::size_t i = 0; i < truth_.size(); ++i) {
      if (truth_[i].label != detection.label) continue;
      const double overlap = exact_overlap(detection, truth_[i], truth_[i].is_crowd());
      if (overlap >= threshold(0)) candidates_.push_back({i, overlap});
      most = std::max(most, overlap);
    }
    for (int range = 0; range < ranges; ++range) {
      Bits hits = 0;
      Bits misses = in_range(detection.width * detection.height, range) ? all_thresholds : 0;
      for (int t = 0; t < thresholds && threshold(t) <= most; ++t) {
        const Candidate* chosen = choose(range, t);
        if (!chosen) continue;
        taken_[chosen->object][range] |= 1 << t;
        misses &= ~(1 << t);
        if (counts(truth_[chosen->object], range)) hits |= 1 << t;
      }
      outcomes.push_back(hits);
      outcomes.push_back(misses);
    }
  }

 private:
  struct Candidate {
    std::size_t object;
    double overlap;
  };

  /// An object that counts goes before any that does not; then the greatest overlap; then the last.
  const Candidate* choose(int range, int t) const {
    const auto merit = [&](const Candidate& each) {
      return std::pair(counts(truth_[each.object], range), each.overlap);
    };
    const Candidate* best = nullptr;
    for (const Candidate& each : candidates_) {
      const bool is_free =
          truth_[each.object].is_crowd() || (taken_[each.object][range] >> t & 1) == 0;
      if (is_free && each.overlap >= threshold(t) && (!best || merit(each) >= merit(*best)))
        best = &each;
    }
    return best;
  }

  const std::vector<ExactBox>& truth_;
  std::vector<std::array<Bits, ranges>> taken_;
  std::vector<Candidate> candidates_;
};

constexpr std::array figure_names{"ap",  "ap50", "ap75",  "ap_small", "ap_medium", "ap_large",
                                  "ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"};
constexpr Index coco_metric_count = figure_names.size();

struct DetectionOutcome {
  std::array<Bits, 2 * ranges> bits;
  int rank;  ///< in its image and class
};

std::vector<PrecisionCurve> curves_of(const std::vector<DetectionOutcome>& ranked, int range,
                                      Index objects) {
  std::array<std::vector<double>, thresholds> precisions;
  std::array<int, thresholds> misses{};
  int misses_at_all = 0;  // by far the commonest outcome
  for (const DetectionOutcome& outcome : ranked) {
    const Bits hit = outcome.bits[2 * range];
    const Bits miss = outcome.bits[2 * range + 1];
    misses_at_all += miss == all_thresholds ? 1 : 0;
    if (miss == all_thresholds || (hit | miss) == 0) continue;
    for (int t = 0; t < thresholds; ++t) {
      misses[t] += miss >> t & 1;
      const auto hits = static_cast<double>(precisions[t].size() + 1);
      if ((hit >> t & 1) != 0) precisions[t].push_back(hits / (hits + misses[t] + misses_at_all));
    }
  }
  std::vector<PrecisionCurve> curves;
  curves.reserve(thresholds);
  for (auto& each : precisions) curves.emplace_back(std::move(each), objects);
  return curves;
}

/// One class's twelve figures, NaN where it has no object, and its curve at IoU 0.5.
void summarise(const std::vector<DetectionOutcome>& ranked, std::span<const Index> objects,
               std::span<double> out, std::span<double> curve) {
  std::fill(out.begin(), out.end(), 0);
  for (int range = 0; range < ranges; ++range) {
    const std::vector<PrecisionCurve> curves = curves_of(ranked, range, objects[range]);
    for (int t = 0; t < thresholds; ++t) {
      const std::vector<double> sampled = curves[t].sampled();
      const double average = mean_of_defined(sampled);
      out[range == 0 ? 0 : 2 + range] += average / thresholds;
      out[8 + range] += curves[t].recall() / thresholds;
      if (range == 0 && t % 5 == 0) out[1 + t / 5] = average;
      if (range == 0 && t == 0) std::copy(sampled.begin(), sampled.end(), curve.begin());
    }
  }
  for (const DetectionOutcome& outcome : ranked) {
    if (outcome.bits[0] == 0 || outcome.rank >= 10) continue;
    out[7] += std::popcount(outcome.bits[0]);
    if (outcome.rank == 0) out[6] += std::popcount(outcome.bits[0]);
  }
  for (const int figure : {6, 7}) out[figure] /= static_cast<double>(thresholds * objects[0]);
}

struct Coco : BoxEvaluator {
  static constexpr About about{
      "evaluator.coco",
      "The twelve figures of COCO, with each class's own and its curve at IoU 0.5. A figure for a "
      "size that no object has is -1, as in pycocotools."};

  Rows collect(const Item& item) const override {
    const std::vector<ExactBox> objects = truth_in(item);
    std::vector<ExactBox> found = found_in(item);
    sort_detections(found);
    Matcher matcher(objects);
    std::vector<int> classes;
    std::vector<double> scores;
    std::vector<Bits> outcomes;
    outcomes.reserve(found.size() * (2 * ranges + 1));
    for (int i = 0, rank = 0; i < std::ssize(found); ++i) {
      rank = i > 0 && found[i].label == found[i - 1].label ? rank + 1 : 0;
      if (rank >= most_detections) continue;
      classes.push_back(found[i].label);
      scores.push_back(found[i].score);
      matcher.match(found[i], outcomes);
      outcomes.push_back(rank);
    }
    std::vector<int> kinds;
    for (const ExactBox& object : objects) {
      for (int range = 0; range < ranges; ++range) {
        if (counts(object, range)) kinds.push_back(object.label * ranges + range);
      }
    }
    const Shape shape{std::ssize(classes), 2 * ranges + 1};
    return {{"found.class", Tensor::of(std::move(classes))},
            {"found.score", Tensor::of(std::move(scores))},
            {"found.outcome", Tensor::of(std::move(outcomes), shape)},
            {"truth.kind", Tensor::of(std::move(kinds))}};
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const std::vector<std::string> classes = class_names(context);
    const Index count = std::ssize(classes);
    const auto ranked = rank_by_class(rows, std::max<Index>(count, 1), context);
    const std::vector<Index> objects = count_classes(rows["truth.kind"], count * ranges);
    const auto gathered = rows["found.outcome"].matrix<Bits>();
    Array<double> per_class({count, coco_metric_count});
    std::vector<double> curves(count * PrecisionCurve::samples);
    context.parallel_for(count, [&](Index c) {
      std::vector<DetectionOutcome> outcomes(ranked[c].size());
      for (std::size_t i = 0; i < outcomes.size(); ++i) {
        std::copy_n(&gathered(ranked[c][i], 0), 2 * ranges, outcomes[i].bits.begin());
        outcomes[i].rank = gathered(ranked[c][i], 2 * ranges);
      }
      summarise(outcomes, std::span(objects).subspan(c * ranges, ranges), per_class.matrix().row(c),
                std::span(curves).subspan(c * PrecisionCurve::samples));
    });

    Report report;
    for (Index figure = 0; figure < coco_metric_count; ++figure) {
      std::vector<double> column(count);
      for (Index c = 0; c < count; ++c) column[c] = per_class.matrix()(c, figure);
      report.metrics.push_back({figure_names[figure], mean_of_defined(column, -1),
                                Report::Direction::maximize, /*is_primary=*/figure == 0});
    }
    report.tables = {{"per_class",
                      classes,
                      {figure_names.begin(), figure_names.end()},
                      std::move(per_class).freeze()},
                     PrecisionCurve::table(classes, std::move(curves))};
    return report;
  }
};

FOVEA_NODE(Coco);

}  // namespace
}  // namespace fovea

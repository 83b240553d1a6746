#include <algorithm>
#include <array>
#include <cmath>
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

/// The devkit's 0:0.1:1, as MATLAB rounds it.
constexpr std::array<double, 11> eleven_recalls{0,   0.1, 0.2, 3 * 0.1, 0.4, 0.5,
                                                0.6, 0.7, 0.8, 0.9,     1};

PrecisionCurve curve_of(const std::vector<Index>& ranked, std::span<const std::uint8_t> hits,
                        Index objects) {
  std::vector<double> precisions;
  double seen = 0;
  for (const Index row : ranked) {
    ++seen;
    if (hits[row] != 0) precisions.push_back(static_cast<double>(precisions.size() + 1) / seen);
  }
  return {std::move(precisions), objects};
}

struct Voc : BoxEvaluator {
  static constexpr About about{
      "evaluator.voc",
      "Average precision as in PASCAL VOC, with each class's figure and curve. Difficult objects "
      "and crowds count neither way, and the mean is over the classes that have objects."};

  Param<double> overlap{this, "overlap", 0.5, "The least IoU of a match.", {0.01, 1}};
  Param<bool> eleven_points{this, "eleven_points", false,
                            "The rule of 2007, in place of the area under the curve."};

  Rows collect(const Item& item) const override {
    return Rows(voc_matches(found_in(item), truth_in(item), *overlap));
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const std::vector<std::string> classes = class_names(context);
    const Index count = std::ssize(classes);
    const auto ranked = rank_by_class(rows, std::max<Index>(count, 1), context);
    const std::vector<Index> objects = count_classes(rows["truth.class"], count);
    std::vector<double> averages;
    std::vector<double> per_class;
    std::vector<double> curves;
    for (Index c = 0; c < count; ++c) {
      const PrecisionCurve curve =
          curve_of(ranked[c], rows["found.hit"].values<std::uint8_t>(), objects[c]);
      averages.push_back(*eleven_points ? mean_of_defined(curve.at(eleven_recalls)) : curve.area());
      per_class.insert(per_class.end(),
                       {static_cast<double>(objects[c]), averages.back(), curve.recall()});
      for (const double precision : curve.sampled()) curves.push_back(precision);
    }
    if (std::isnan(mean_of_defined(averages))) throw Error("the data has no object to find");
    return {{{"map", mean_of_defined(averages), Report::Direction::maximize, /*is_primary=*/true}},
            {{"per_class",
              classes,
              {"objects", "ap", "recall"},
              Tensor::of(std::move(per_class), {count, 3})},
             PrecisionCurve::table(classes, std::move(curves))}};
  }
};

FOVEA_NODE(Voc);

}  // namespace
}  // namespace fovea

#include <iterator>
#include <vector>

#include "boxes/threshold.hpp"
#include "common/matching.hpp"
#include "common/ranking.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr double unset = -1e9;

struct LearnThreshold : Estimator {
  static constexpr About about{
      "boxes.learn_threshold",
      "Learns for each class the score that best balances misses and false boxes (F1), and reports "
      "only boxes that reach it. The others still count for average precision. Give it 'fit: "
      "{hold_out: 0.2}'."};

  Input<Boxes> input{this, "boxes", "After suppression."};
  FitInput<Boxes> truth{this, "truth", "The objects."};
  Output<Boxes> output{this, "boxes", "The same, with the weak ones marked."};
  Param<double> overlap{this, "overlap", 0.5, "The least IoU of a hit.", {0.01, 1}};
  Param<double> fallback{
      this, "fallback", 0, "The threshold of a class that had no hit to learn from.", {-1e9, 1e9}};
  Param<double> min_score{this,
                          "min_score",
                          unset,
                          "Any other value replaces the learnt thresholds. --min-score sets it.",
                          {unset, 1e9}};

  Rows collect(const Item& item) const override {
    const Index classes = std::ssize(item.classes());
    return Rows(voc_matches(exact_boxes(item[input], classes), exact_boxes(item[truth], classes),
                            *overlap));
  }

  Fit update(const Round& round) const override {
    return {Value("boxes.thresholds/1",
                  {{"thresholds", Tensor::of(best_thresholds(round.rows, *fallback, round))}})};
  }

  void restore(const Value& state) override {
    const auto learnt = state["thresholds"].values<double>();
    thresholds.assign(learnt.begin(), learnt.end());
  }

  void process(Item& item) const override {
    item.set(output, mark_below_threshold(item[input], [&](int label) {
               return *min_score > unset ? *min_score : thresholds.at(label);
             }));
  }

  std::vector<double> thresholds;
};

FOVEA_NODE(LearnThreshold);

}  // namespace
}  // namespace fovea

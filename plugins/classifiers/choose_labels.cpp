#include <cstdint>
#include <iterator>
#include <utility>

#include "common/ranking.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct ChooseLabels : Estimator {
  static constexpr About about{
      "labels.choose",
      "For images with any number of labels: learns for each class the score that best balances "
      "missed and false labels (F1), and gives an image each label that reaches it. Give it 'fit: "
      "{hold_out: 0.2}'."};

  Input<Scores> input{this, "scores", "From a classifier."};
  FitInput<Labels> labels{this, "labels", "The classes of each row."};
  Output<Scores> output{this, "scores", "The same, with the chosen labels marked."};
  Param<double> fallback{this,
                         "fallback",
                         0,
                         "The threshold of a class that had no image to learn from.",
                         {-1e9, 1e9}};

  Rows collect(const Item& item) const override {
    return Rows(ranked_labels(item[input].rows, item[labels], std::ssize(item.classes())));
  }

  Fit update(const Round& round) const override {
    return {Value("labels.choose/1",
                  {{"thresholds", Tensor::of(best_thresholds(round.rows, *fallback, round))}})};
  }

  void restore(const Value& state) override {
    thresholds = expect(state, "thresholds", {DType::f64}, {any_size});
  }

  void process(Item& item) const override {
    Scores scores = item[input];
    const auto given = scores.matrix();
    if (given.cols != thresholds.size())
      throw Error("it got ", given.cols, " scores in a row, and was fitted on ", thresholds.size());
    Array<std::uint8_t> chosen({given.rows, given.cols});
    for (Index i = 0; i < scores.rows.size(); ++i)
      chosen[i] = given.data[i] >= thresholds.values<double>()[i % given.cols] ? 1 : 0;
    scores.chosen = std::move(chosen).freeze();
    item.set(output, scores);
  }

  Tensor thresholds;
};

FOVEA_NODE(ChooseLabels);

}  // namespace
}  // namespace fovea

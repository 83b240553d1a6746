#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Reject : Estimator {
  static constexpr About about{
      "labels.reject",
      "Answers 'unknown' when the best score is below a threshold, which it sets so that most "
      "right answers stay. Give it 'fit: {hold_out: 0.2}'."};

  Input<Scores> input{this, "scores", "From a classifier."};
  FitInput<Labels> labels{this, "labels", "The class of each row."};
  Output<Scores> output{this, "scores", "The same, with the threshold as the score of 'unknown'."};
  Param<double> keep{
      this, "keep", 0.9, "The share of right answers that reach the threshold.", {0.01, 1}};

  Rows collect(const Item& item) const override {
    const Scores given = item[input];
    const Tensor members = members_of(item[labels], given.rows.cols());
    if (members.rows() != given.rows.rows())
      throw Error("it got ", given.rows.rows(), " rows of scores and ", members.rows(), " labels");
    std::vector<float> right;
    for (Index row = 0; row < members.rows() && members.cols() > 0; ++row) {
      const auto scores = given.matrix().row(row);
      const auto best = std::max_element(scores.begin(), scores.end());
      if (members.matrix<std::uint8_t>()(row, best - scores.begin()) != 0 && std::isfinite(*best))
        right.push_back(*best);
    }
    return {{"right", Tensor::of(std::move(right))}};
  }

  Fit update(const Round& round) const override {
    const auto given = round.rows["right"].values<float>();
    if (given.empty())
      throw Error(
          "no held-out image got its right class, so there is no threshold to set. Add images");
    std::vector<float> right(given.begin(), given.end());
    std::sort(right.begin(), right.end());
    // A new right answer is equally likely to fall into each gap between these.
    const auto gaps_below =
        static_cast<Index>((1 - *keep) * static_cast<double>(right.size() + 1) + 1e-9);
    if (gaps_below == 0 && *keep < 1)
      round.warn(message("only ", right.size(),
                         " held-out answers were right, so it may keep fewer than 'keep' says"));
    return {Value("labels.reject/1",
                  {{"threshold", Tensor::scalar(right[std::max<Index>(gaps_below, 1) - 1])}})};
  }

  void restore(const Value& state) override { threshold = state["threshold"].value<float>(); }

  void process(Item& item) const override {
    Scores scores = item[input];
    scores.rest = Array<float>({scores.rows.rows()}, threshold).freeze();
    item.set(output, scores);
  }

  float threshold = 0;
};

FOVEA_NODE(Reject);

}  // namespace
}  // namespace fovea

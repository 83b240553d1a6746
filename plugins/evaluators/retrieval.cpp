#include <algorithm>
#include <cmath>
#include <iterator>

#include "common/classifier.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Retrieval : Reducer {
  static constexpr About about{
      "evaluator.retrieval",
      "For search: how often the right class ranks first and among the first five, the mean of one "
      "over its rank, and how often a wrong class is given as a match. Equal scores rank against "
      "it, and a skipped image is never found."};

  Input<Scores> scores{this, "scores", "They rank the classes."};
  TruthInput<Labels> truth{this, "truth", "The class that should be found."};

  Rows collect(const Item& item) const override {
    const int wanted = first_class(item[truth]);
    double rank = HUGE_VAL;
    bool is_wrong = false;
    if (item.has(scores) && item[scores].rows.rows() > 0) {
      const Scores given = item[scores];
      const auto all = given.matrix().row(0);
      if (wanted >= 0 && wanted < std::ssize(all))
        rank = static_cast<double>(std::count_if(
            all.begin(), all.end(), [&](float score) { return !(score < all[wanted]); }));
      is_wrong = rank > 1 && !given.is_rest(0);
    }
    return {{"figures",
             Tensor::of<double>(
                 {rank == 1 ? 1.0 : 0, rank <= 5 ? 1.0 : 0, 1 / rank, is_wrong ? 1.0 : 0}, {1, 4})},
            // Finding an indexed image is the task.
            {"accepts_training_items", Tensor::scalar(1)}};
  }

  Report reduce(const Value& rows, const Context& /*context*/) const override {
    const auto figures = rows["figures"].matrix<double>();
    using enum Report::Direction;
    Report report{{{"accuracy", 0, maximize, /*is_primary=*/true},
                   {"top5_accuracy", 0, maximize},
                   {"mean_reciprocal_rank", 0, maximize},
                   {"wrong_matches", 0, minimize}},
                  {}};
    for (Index k = 0; k < figures.cols; ++k) {
      for (Index row = 0; row < figures.rows; ++row) report.metrics[k].value += figures(row, k);
      report.metrics[k].value /= static_cast<double>(figures.rows);
    }
    return report;
  }
};

FOVEA_NODE(Retrieval);

}  // namespace
}  // namespace fovea

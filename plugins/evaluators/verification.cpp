#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "common/packed_rows.hpp"
#include "common/ranking.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Verification : Reducer {
  static constexpr About about{
      "evaluator.verification",
      "Asks of each pair of images whether they show the same class, by the cosine of their "
      "vectors: ROC AUC, the equal error rate, and the threshold that gives it. A pair with a "
      "skipped image counts as wrong."};

  Input<Vectors> vectors{this, "vectors", "One for the image."};
  TruthInput<Labels> truth{this, "truth",
                           "Who or what it shows. The model need not know these classes."};
  Param<int> max_images{this,
                        "max_images",
                        4000,
                        "Of a larger set, pair the images of random classes up to this many.",
                        {2, 50'000}};

  Rows collect(const Item& item) const override {
    const Tensor given =
        item.has(vectors) ? finite(item[vectors].rows) : Array<float>({0, 0}).freeze();
    const Index count = std::min<Index>(given.rows(), 1);
    return {{"seen.vectors", given.slice(0, count)},
            {"class", Tensor::scalar(first_class(item[truth]))},
            {"is_seen", Tensor::scalar(count)}};
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const auto classes = rows["class"].values<int>();
    const auto is_seen = rows["is_seen"].values<Index>();
    std::vector<Index> vector_rows(classes.size());
    std::exclusive_scan(is_seen.begin(), is_seen.end(), vector_rows.begin(), Index{0});
    // Classes come whole, but for a bound on each, so that a sample has both kinds of pair.
    std::vector<std::pair<std::uint64_t, Index>> order;
    std::map<int, Index> counts;
    for (Index i = 0; i < std::ssize(classes); ++i) {
      if (classes[i] >= 0 &&
          (++counts[classes[i]] <= *max_images / 2 || std::ssize(classes) <= *max_images))
        order.emplace_back(mix(0, classes[i]), i);
    }
    std::sort(order.begin(), order.end());
    order.resize(std::min<std::size_t>(order.size(), *max_images));

    const auto all = rows["seen.vectors"].matrix<float>();
    Array<float> units({std::ssize(order), all.cols}, 0);
    for (Index i = 0; i < std::ssize(order); ++i) {
      if (is_seen[order[i].second] != 0)
        std::copy_n(all.row(vector_rows[order[i].second]).data(), all.cols,
                    units.matrix().row(i).data());
      normalise_l2(units.matrix().row(i));
    }
    const PackedRows packed(units.matrix());
    Array<float> cosines({std::ssize(order), std::ssize(order)});
    context.parallel_chunks(std::ssize(order), 128, [&](Index first, Index count) {
      packed.products(units.matrix().slice(first, count), cosines.matrix().slice(first, count));
    });
    std::vector<std::pair<float, bool>> scored;
    std::array<double, 2> totals{};
    for (Index i = 0; i < std::ssize(order); ++i) {
      for (Index j = 0; j < i; ++j) {
        const bool is_same = order[i].first == order[j].first;
        ++totals[is_same ? 0 : 1];
        if (is_seen[order[i].second] * is_seen[order[j].second] != 0)
          scored.emplace_back(cosines.matrix()(i, j), is_same);
      }
    }
    if (totals[0] == 0 || totals[1] == 0)
      throw Error("it needs two images of one class and an image of another, and has ",
                  order.size(), " images of ", counts.size(), " classes");
    const Roc roc = Roc::of(std::move(scored), totals[0], totals[1]);
    Report report = roc.report("same");
    report.tables.push_back(
        {"pairs",
         {"all"},
         {"same", "different", "threshold"},
         Tensor::of<double>({totals[0], totals[1], roc.equal_error().threshold}, {1, 3}),
         Report::Look::brief});
    return report;
  }
};

FOVEA_NODE(Verification);

}  // namespace
}  // namespace fovea

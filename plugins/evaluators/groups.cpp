#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr int no_group = -1;

template <class Key>
using Tally = std::map<Key, double>;

template <class Key>
double pairs_within(const Tally<Key>& tally) {
  double pairs = 0;
  for (const auto& [key, count] : tally) pairs += count * (count - 1) / 2;
  return pairs;
}

template <class Key>
double entropy(const Tally<Key>& tally, double total) {
  double sum = 0;
  for (const auto& [key, count] : tally) sum -= count / total * std::log(count / total);
  return sum;
}

struct GroupEvaluator : Reducer {
  static constexpr About about{
      "evaluator.groups",
      "How well groups agree with known classes: purity, normalised mutual information and the "
      "adjusted Rand index. Skipped images form one group, which counts as impure."};

  Input<Groups> groups{this, "groups", "From cluster.groups."};
  TruthInput<Labels> truth{this, "truth", "One class for each row."};

  Rows collect(const Item& item) const override {
    const Labels labels = item[truth];
    if (labels.classes.cols() != 1) throw Error("it needs exactly one class for each image");
    return {{"class", labels.classes},
            {"group",
             item.has(groups) ? item[groups].ids : Array<int>({labels.size()}, no_group).freeze()}};
  }

  Report reduce(const Value& rows, const Context& /*context*/) const override {
    Tally<int> by_class;
    Tally<int> by_group;
    Tally<std::pair<int, int>> by_both;
    Tally<int> commonest;
    const auto classes = rows["class"].values<int>();
    const auto ids = rows["group"].values<int>();
    for (std::size_t row = 0; row < ids.size(); ++row) {
      ++by_class[classes[row]];
      ++by_group[ids[row]];
      const double count = ++by_both[{ids[row], classes[row]}];
      if (ids[row] != no_group) commonest[ids[row]] = std::max(commonest[ids[row]], count);
    }
    const auto total = static_cast<double>(ids.size());
    double pure = 0;
    for (const auto& [group, count] : commonest) pure += count;
    const double entropies = entropy(by_class, total) + entropy(by_group, total);
    const double by_chance =
        pairs_within(by_class) * pairs_within(by_group) / std::max(total * (total - 1) / 2, 1.0);
    const double room = (pairs_within(by_class) + pairs_within(by_group)) / 2 - by_chance;
    using enum Report::Direction;
    return {
        {{"purity", pure / total, maximize, /*is_primary=*/true},
         {"mutual_information", entropies > 0 ? 2 * (1 - entropy(by_both, total) / entropies) : 1,
          maximize},
         {"adjusted_rand", room > 0 ? (pairs_within(by_both) - by_chance) / room : 1, maximize}},
        {}};
  }
};

FOVEA_NODE(GroupEvaluator);

}  // namespace
}  // namespace fovea

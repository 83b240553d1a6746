#include "host/gatherer.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "support/support.hpp"

namespace fovea {
namespace {

Tensor counting(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return Tensor::of(numbers);
}

TEST(Gatherer, ConcatenatesEachStreamAndNamesTheItems) {
  host::Gatherer gatherer({});
  gatherer.add(Rows{{"a", counting(0, 2)}, {"other.b", counting(5, 1)}}.value(), 0, 0);
  gatherer.add(Rows{{"a", counting(0, 0)}}.value(), 1, 0);
  gatherer.add(Rows{{"a", counting(2, 1)}, {"other.b", counting(6, 1)}}.value(), 2, 0);
  const Value rows = std::move(gatherer).finish();
  EXPECT_THAT(elements<int>(rows["a"]), ElementsAre(0, 1, 2));
  EXPECT_THAT(elements<Index>(rows["item"]), ElementsAre(0, 0, 2));
  EXPECT_THAT(elements<int>(rows["other.b"]), ElementsAre(5, 6));
}

TEST(Gatherer, RefusesRowsThatDoNotLineUp) {
  const auto second = [](Rows rows) {
    host::Gatherer gatherer({});
    gatherer.add(Rows{{"a", counting(0, 2)}, {"b", counting(0, 2)}}.value(), 0, 0);
    return error_of([&] { gatherer.add(std::move(rows).value(), 1, 0); });
  };
  EXPECT_THAT(second({{"a", counting(0, 2)}, {"b", counting(0, 1)}}), HasSubstr("2 and 1 rows"));
  EXPECT_THAT(second({{"a", counting(0, 2).reshaped({1, 2})}, {"b", counting(0, 1)}}),
              HasSubstr("2 i32 values each"));
  EXPECT_THAT(second({{"a", counting(0, 1)}}), HasSubstr("lacks a column"));
}

TEST(Gatherer, SamplesEvenlyAndInOrder) {
  host::Gatherer gatherer({.limits = {{1000}}});
  for (int item = 0; item < 100; ++item)
    gatherer.add(Rows{{"n", counting(item * 500, 500)}}.value(), item, mix(7, item));
  const std::vector<int> kept = elements<int>(std::move(gatherer).finish()["n"]);
  ASSERT_EQ(kept.size(), 1000);
  EXPECT_EQ(std::adjacent_find(kept.begin(), kept.end(), std::greater_equal()), kept.end());
  for (int quarter = 1; quarter < 4; ++quarter)
    EXPECT_NEAR(kept[250 * quarter], 12500 * quarter, 2500);
}

TEST(Gatherer, TopPerGroupEqualsAStableSort) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Index most = 1 + random.below(6);
    host::Gatherer gatherer({.limits = {{most, true}}});
    std::map<int, std::vector<std::pair<float, int>>> groups;
    for (int row = 0; row < 200; ++row) {
      const auto group = static_cast<int>(random.below(4));
      const auto score = static_cast<float>(random.below(20));
      groups[group].emplace_back(-score, row);
      gatherer.add(
          Rows{{"group", Tensor::of<int>({group})}, {"score", Tensor::of<float>({score})}}.value(),
          row, 0);
    }
    std::vector<Index> expected;
    for (auto& [group, rows] : groups) {
      std::sort(rows.begin(), rows.end());
      for (Index i = 0; i < most; ++i) expected.push_back(rows[i].second);
    }
    std::sort(expected.begin(), expected.end());
    EXPECT_EQ(elements<Index>(std::move(gatherer).finish()["item"]), expected) << seed;
  }
}

}  // namespace
}  // namespace fovea

#include <cmath>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace fovea {
namespace {

testing::Inputs judged(int truth, const std::vector<float>& scores) {
  return {{"truth", Labels::single(truth)}, {"scores", Scores{Vectors::single(scores).rows}}};
}

TEST(Classification, MatchesACaseWorkedByHand) {
  Harness node(plugin("evaluators"), "evaluator.classification");
  node.set_classes({"a", "b", "c", "d", "e", "f", "new"});
  const Report report = node.reduce({
      judged(0, {9, 1, 1, 1, 1, 1}),
      judged(0, {1, 1, 1, 1, 1, 1}),  // the first of equals wins
      judged(0, {0, 5, 4, 3, 2, 1}),  // sixth
      judged(1, {5, 1, 4, 3, 2, 0}),  // fifth
      judged(1, {0, 9, 0, 0, 0, 0}),
      {{"truth", Labels::single(1)}},  // the image failed
      judged(1, {0, 9, 0, 0, 0, 0}),
      judged(6, {9, 0, 0, 0, 0, 0}),  // a class that the model lacks
  });
  EXPECT_DOUBLE_EQ(report.metric("accuracy"), 4.0 / 8);
  EXPECT_DOUBLE_EQ(report.metric("mean_class_accuracy"), (2.0 / 3 + 2.0 / 4 + 0) / 3);
  EXPECT_DOUBLE_EQ(report.metric("top5_accuracy"), 5.0 / 8);
  EXPECT_THAT(elements<double>(report.tables.at(0).cells.slice(0, 1)),
              ElementsAre(3, 2.0 / 3, 2.0 / 4, 4.0 / 7));
  EXPECT_THAT(elements<double>(report.tables.at(1).cells.slice(1, 1)),
              ElementsAre(1, 2, 0, 0, 0, 0, 0, 1));
}

Harness create_evaluator(const std::string& name, int class_count) {
  Harness node(plugin("evaluators"), name);
  std::vector<std::string> classes(class_count);
  for (int c = 0; c < class_count; ++c) classes[c] = message("c", c);
  node.set_classes(classes);
  return node;
}

TEST(Classification, ListsNonzeroConfusionCellsAboveTheDenseLimit) {
  const auto compute_confusion = [](int class_count) {
    const auto make_item = [&](int truth, int predicted) {
      std::vector<float> class_scores(class_count);
      class_scores[predicted] = 1;
      return judged(truth, class_scores);
    };
    return create_evaluator("evaluator.classification", class_count)
        .reduce({make_item(0, 0),
                 make_item(1000, 7),
                 make_item(1000, 7),
                 {{"truth", Labels::single(2)}}})
        .tables.at(1);
  };
  const Report::Table dense = compute_confusion(1024);
  EXPECT_EQ(dense.name, "confusion");
  EXPECT_EQ(dense.cells.matrix<double>()(1000, 7), 2);
  const Report::Table sparse = compute_confusion(1025);
  EXPECT_EQ(sparse.name, "confusion_pairs");
  EXPECT_THAT(sparse.rows, ElementsAre("c1000 → c7", "c2 → (no class)", "c0 → c0"));
  EXPECT_THAT(elements<double>(sparse.cells),
              ElementsAre(2, 1000, 7, 1, 2, ::testing::IsNan(), 1, 0, 0));
}

TEST(Counts, AveragesErrorsOverAllImagesAndClasses) {
  const auto make_boxes = [](const std::vector<int>& classes) {
    const Index count = std::ssize(classes);
    return Boxes{{Array<float>({count, 4}, 1).freeze(), {10, 10}},
                 Tensor::of(classes),
                 Array<float>({count}, 1).freeze()};
  };
  const Report report =
      create_evaluator("evaluator.counts", 3)
          .reduce({
              {{"truth", make_boxes({0, 0, 2})}, {"boxes", make_boxes({0, 2, 2, 2})}},
              {{"truth", make_boxes({})}, {"boxes", make_boxes({})}},
              {{"truth", make_boxes({})}, {"boxes", make_boxes({0})}},
              {{"truth", make_boxes({2})}},  // the image failed
          });
  EXPECT_THAT(elements<double>(report.tables.at(0).cells),
              ElementsAre(2, 2, 0.5, 0, 0, 0, 2, 3, 0.75));
  EXPECT_DOUBLE_EQ(report.metric("count_error"), 1.25 / 3);
}

}  // namespace
}  // namespace fovea

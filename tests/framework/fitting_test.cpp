#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "graph/save.hpp"
#include "jobs/evaluate.hpp"
#include "jobs/splits.hpp"
#include "support/graph_test.hpp"

namespace fovea {
namespace {

class Fitting : public GraphTest {
 protected:
  static std::vector<float> seen(const Graph& graph, const std::string& name) {
    return elements(node(graph, name).state["seen"]);
  }

  const std::string classifier =
      "  model: {use: classifier.knn, in: {vectors: data, labels: data.labels}, with: {k: 1}}\n"
      "  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}\n";
};

TEST_F(Fitting, EstimatorsAreFittedAfterThoseTheyRead) {
  const Graph graph =
      trained("  second: {use: test.centre, in: first}\n  first: {use: test.centre, in: data}", 3);
  EXPECT_THAT(seen(graph, "first"), ElementsAre(0, 1, 2));
  EXPECT_THAT(seen(graph, "second"), ElementsAre(-1, 0, 1));
  EXPECT_THAT(graph.classes, ElementsAre("even", "odd"));
}

TEST_F(Fitting, APassReadsOnlyTheItemsAskedFor) {
  const Graph graph =
      trained("  c: {use: test.centre, in: data, with: {items: 10, sample: 4}}", 500);
  EXPECT_EQ(seen(graph, "c").size(), 4);
  EXPECT_EQ(graph.training_record.ids.size(), 10);
}

TEST_F(Fitting, MiningRunsFurtherPassesWithTheStateSoFar) {
  const Graph graph = trained(
      "  m: {use: test.miner, in: {input: data, labels: data.labels}}\noutputs: {y: m}", 20);
  EXPECT_THAT(elements(node(graph, "m").state["mined"]),
              ElementsAre(16, 17, 18, 19, 12, 13, 14, 15, 8, 9, 10, 11));
  EXPECT_THAT(outputs(graph, 2), ElementsAre(0, 1));
}

TEST_F(Fitting, ViewsAndRewiresHoldOnlyForTheirOwnEstimator) {
  const Graph graph = trained(
      "  flip: {use: test.mirror, in: data}\n"
      "  a: {use: test.centre, in: flip, fit: {views: 2}}\n"
      "  b: {use: test.centre, in: flip, fit: {rewire: {flip.input: data.answer}}}\n"
      "  c: {use: test.centre, in: flip}\noutputs: {y: b}",
      3);
  EXPECT_THAT(seen(graph, "a"), ElementsAre(0, 0, 1, -1, 2, -2));
  EXPECT_THAT(seen(graph, "b"), ElementsAre(0, 100, 200));
  EXPECT_THAT(seen(graph, "c"), ElementsAre(0, 1, 2));
  EXPECT_THAT(outputs(graph, 2), ElementsAre(-100, -99));
}

TEST_F(Fitting, AHeldOutEstimatorSeesItemsThatAreNewToThoseBeforeIt) {
  const Graph graph = trained(
      "  c: {use: test.centre, in: data, fit: {rewire: {c.input: data.answer}}}\n"
      "  h: {use: test.centre, in: c, fit: {hold_out: 0.2}}\n"
      "  plain: {use: test.centre, in: data, fit: {hold_out: 0.2}}",
      4);
  EXPECT_THAT(seen(graph, "c"), ElementsAre(0, 100, 200, 300));
  EXPECT_EQ(seen(graph, "plain").size(), 2);
  // With a and b held out, c's mean was 100 * (6 - a - b) / 2, and h saw a and b less that.
  const std::vector<float> held = seen(graph, "h");
  ASSERT_EQ(held.size(), 2);
  EXPECT_THAT(held[0] + held[1], ::testing::AnyOf(1 - 500, 3 - 300, 5 - 100));
  EXPECT_EQ(std::fmod(held[1] - held[0], 2), 1);
}

TEST_F(Fitting, AClassifierTakesThousandsOfRegionsAnItem) {
  const Graph graph = trained(
      "  r: {use: test.regions, in: data}\n"
      "  model: {use: classifier.linear_svm, in: {vectors: r.vectors, labels: r.labels}}\n"
      "  score: {use: evaluator.classification, in: {scores: model, truth: r.labels}}",
      3);
  const Report report = evaluate(graph, Dataset(graph, session, "30"), session).report;
  EXPECT_EQ(report.metric("accuracy"), 1);
  const auto per_class = report.tables[0].cells.matrix<double>();
  EXPECT_EQ(per_class(0, 0) + per_class(1, 0), 54'000);  // without the 3 training items
}

TEST_F(Fitting, FoldsAreSubsetsOfOneListing) {
  const Graph unfitted = load("  c: {use: test.centre, in: data}");
  const Dataset data(unfitted, session, "4");
  for (const std::vector<Index>& fold : {std::vector<Index>{0, 3}, {1, 2}}) {
    Graph graph = unfitted;
    train(graph, data.subset(fold), session);
    EXPECT_THAT(seen(graph, "c"), ElementsAre(fold[0], fold[1]));
  }
}

TEST_F(Fitting, ASplitKeepsEachClassOnBothSides) {
  Graph graph = load(classifier);
  const Dataset all(graph, session, "20");
  const Split split = Splitter(all, session).hold_out(0.3, 0);
  const Dataset rest = all.subset(split.training);
  const Dataset held_out = all.subset(split.held_out);
  EXPECT_EQ(held_out.size(), 6);
  EXPECT_EQ(held_out.first_per_class(3).size(), 6);
  train(graph, rest, session);
  EXPECT_EQ(evaluate(graph, held_out, session).overlap.seen_in_training, 0);
  EXPECT_EQ(evaluate(graph, rest, session).overlap.seen_in_training, 14);
}

TEST_F(Fitting, AFailedItemIsNamedOnceAndCountsAsWrong) {
  Graph graph = load("  c: {use: test.centre, in: data}\n" + classifier, {"data.unreadable=3"});
  const Dataset data(graph, session, "10");
  EXPECT_EQ(train(graph, data, session).skipped.entries().size(), 1);
  EXPECT_THAT(messages, ElementsAre("skipped item3: unreadable"));
  EXPECT_DOUBLE_EQ(evaluate(graph, data, session).report.metric("accuracy"), 0.9);
  Session strict({.strict = true});
  EXPECT_EQ(error_of([&] { evaluate(graph, data, strict); }), "item3: unreadable");
}

TEST_F(Fitting, AFittedNodeIsReusedOrImportedFrozen) {
  const Graph first = trained(
      "  c: {use: test.centre, in: data}\n  ten: {use: test.sum, in: data, with: {add: 10}}\n"
      "  again: {reuse: c, in: ten}\n" +
          classifier + "outputs: {y: again}",
      5);
  EXPECT_THAT(outputs(first, 2), ElementsAre(8, 9));
  save_model(first, folder / "first.fovea");

  const Graph second =
      trained("  frozen: {reuse: c, from: first.fovea, in: data}\noutputs: {y: frozen}", 101);
  EXPECT_THAT(outputs(second, 2), ElementsAre(-2, -1));
  EXPECT_EQ(second.training_record.ids, first.training_record.ids);
  EXPECT_EQ(load("  m: {reuse: model, from: first.fovea, in: data}").classes, first.classes);
  EXPECT_THAT(
      error_of([&] {
        trained(
            "  m: {reuse: model, from: first.fovea, in: data}\n  c: {use: test.centre, in: data}",
            1);
      }),
      HasSubstr("classes are fixed"));
  EXPECT_THAT(mistake("  m: {reuse: modle, from: first.fovea, in: data}"),
              HasSubstr("did you mean 'model'?"));

  save_model(second, folder / "second.fovea");
  fs::remove(folder / "first.fovea");
  EXPECT_THAT(outputs(load_model(folder / "second.fovea", {registry}), 2), ElementsAre(-2, -1));
}

}  // namespace
}  // namespace fovea

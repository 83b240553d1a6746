#include "support/graph_test.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "graph/graph_files.hpp"
#include "graph/save.hpp"

namespace fovea {
namespace {

struct Mistake {
  const char* nodes;
  const char* expected;
};

class Mistakes : public GraphTest, public ::testing::WithParamInterface<Mistake> {};

TEST_P(Mistakes, AreNamedWithTheirPlace) {
  EXPECT_THAT(mistake(GetParam().nodes), HasSubstr(message("graph.yaml:", GetParam().expected)));
}

// clang-format off
INSTANTIATE_TEST_SUITE_P(Graph, Mistakes, ::testing::ValuesIn(std::vector<Mistake>{
    {"  a: {use: test.summ, in: data}", "4:12: no plugin has a node 'test.summ'; did you mean 'test.sum'?"},
    {"  a: {use: test.sum, in: dta}", "4:26: there is no node 'dta'; did you mean 'data'?"},
    {"  a: {use: test.sum, in: data.numbr}", "4:26: 'data' (test.numbers) has no output 'numbr'; did you mean 'number'?"},
    {"  a: {use: test.sum, in: {imputs: data}}", "4:27: 'a' (test.sum) has no input 'imputs'; did you mean 'inputs'?"},
    {"  a: {use: test.sum, in: data, whith: {}}", "4:32: unknown key 'whith'; did you mean 'with'?"},
    {"  a: {use: test.sum, in: data, with: {ad: 1}}", "4:39: test.sum has no parameter 'ad'; did you mean 'add'?"},
    {"  a: {use: test.sum, in: data, with: {add:1}}", "4:39: test.sum has no parameter 'add:1'; put a space"},
    {"  a: {use: test.sum, in: data, with: {add: 1, add: 2}}", "4:47: the key 'add' repeats the one on line 4"},
    {"  a: {use: test.params, in: data, with: {count: 11}}", "4:49: 'count' of test.params must be a whole number from 1 to 10, not '11'"},
    {"  a: {use: test.params, in: data, with: {count: 1.5}}", "4:49: 'count' of test.params must be a whole"},
    {"  a: {use: test.params, in: data, with: {rate: fast}}", "4:48: 'rate' of test.params must be a number, not 'fast'"},
    {"  a: {use: test.params, in: data, with: {rate: nan}}", "4:48: 'rate' of test.params must be a number"},
    {"  a: {use: test.params, in: data, with: {sizes: []}}", "4:49: 'sizes' of test.params must be a list of whole numbers, not an empty list"},
    {"  a: {use: test.params, in: data, with: {rate: $speed}}", "4:48: 'params' has no 'speed'"},
    {"  a: {use: test.sum, in: data.labels}", "4:26: a.inputs takes fovea.vectors/1, but data.labels gives fovea.labels/1"},
    {"  a: {use: test.mirror, in: [data, data]}", "4:25: a.input takes one value, not 2"},
    {"  a: {use: test.mirror}", "4:3: 'a' (test.mirror) needs its input 'input'"},
    {"  a: {use: test.miner, in: data}", "4:3: 'a' (test.miner) needs its input 'labels'"},
    {"  a: {in: data}", "4:3: the node 'a' needs either 'use' or 'reuse'"},
    {"  a.b: {use: test.sum, in: data}", "4:3: 'a.b' cannot be a name"},
    {"  more: {use: test.numbers}", "4:3: 'more' is a second data source"},
    {"  a: {use: test.sum, in: b}\n  b: {use: test.sum, in: [data, a]}", "4:3: these nodes form a cycle: a -> b -> a"},
    {"  a: {use: test.sum, in: data, fit: {views: 2}}", "4:32: 'a' is not fitted"},
    {"  a: {reuse: data, in: data}", "4:14: 'data' is not itself fitted"},
    {"  a: {use: test.centre, in: b}\n  b: {reuse: a, in: data}", "4:3: these nodes form a cycle"},
    {"  a: {use: test.sum, in: data}\n  b: {use: test.centre, in: data, fit: {rewire: {a.inputs: data}}}", "5:3: 'b' rewires 'a', which does not feed it"},
    {"  a: {use: test.sum, in: data.answer}\noutputs: {prediction: a}", "5:11: truth would reach the output 'prediction' through a.sum"},
    {"  a: {use: classifier.knn, in: {vectors: data.answer, labels: data.labels}}\n"
     "  b: {use: evaluator.classification, in: {scores: a, truth: data.labels}}", "5:3: truth would reach b.scores"},
    {"  a: {use: ./graph.yaml}", "4:12: "},
    {"  a: &self {use: test.sum, with: *self}", "4:34: this alias contains itself"},
    {"  a: {use: test.sum", "4:1: this is not valid YAML"},
    {"---\nfovea: 1", "5:1: a second YAML document"},
}));
// clang-format on

TEST_F(GraphTest, ReportsAllMistakesAtOnceAndNoEchoes) {
  const std::string text = mistake(
      "  a: {use: test.params, in: data, with: {count: 0}}\n"
      "  b: {use: test.sum, in: nowhere}\n"
      "  c: {use: test.sum, in: b, colour: red}\n");
  EXPECT_THAT(text, AllOf(HasSubstr("yaml:4:"), HasSubstr("yaml:5:"), HasSubstr("yaml:6:")));
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 2);
}

TEST_F(GraphTest, ReadsFilesAsPeopleSaveThem) {
  const Graph graph = load_text(
      "\ufeff---\r\nfovea: 1\r\nnodes:\r\n  data: {use: test.numbers}\r\n"
      "  a: &base {use: test.params, in: data, with: {rate: 1e-3, flag: Yes, name: no, sizes: 4, "
      "count: '7'}}\r\n"
      "  b: {<<: *base, in: a}\r\n");
  EXPECT_THAT(node(graph, "b").settings, ElementsAre(1, 7, 0.001, "no", 4, 0.5, "a"));
  EXPECT_EQ(graph.name_of(node(graph, "b").inputs[0][0]), "a.output");
}

TEST_F(GraphTest, RefusesFilesBeyondTheLimits) {
  EXPECT_THAT(mistake("#" + std::string(1 << 20, '-')), HasSubstr("larger than the 1 MB"));
  EXPECT_THAT(mistake("  a: " + std::string(40, '[') + std::string(40, ']')),
              HasSubstr("nested more than 32"));
  EXPECT_THAT(error_of([&] { load_text(", a"); }), HasSubstr("not valid YAML"));
  EXPECT_THAT(error_of([&] { load_text("fovea: 2\nnodes: {}"); }),
              HasSubstr("reads graph format 1"));

  std::string aliases = "params:\n  p0: &p0 [1, 1]\n";
  for (int i = 1; i < 40; ++i)
    aliases += message("  p", i, ": &p", i, " [*p", i - 1, ", *p", i - 1, "]\n");
  EXPECT_THAT(mistake(aliases), HasSubstr("expands to more than"));

  folder.write("0.yaml", "fovea: 1\nnodes: {a: {use: test.numbers}}");
  for (int i = 1; i < 20; ++i) {
    folder.write(message(i, ".yaml"), message("fovea: 1\nnodes: {a: {use: ", i - 1,
                                              ".yaml}, b: {use: ", i - 1, ".yaml}}"));
  }
  EXPECT_THAT(mistake("  a: {use: 19.yaml}"), HasSubstr("more than 10000 nodes"));
}

TEST_F(GraphTest, SetReplacesAStageAndSaysWhatItDropped) {
  const Graph graph =
      load("  a: {use: test.sum, in: data, with: {add: 3, delay: 1}}",
           {"a.sizes=4,5", "a.use=test.params", "a.rates=[1, 2.5]", "a.name=#x: y"});
  EXPECT_THAT(node(graph, "a").settings,
              ElementsAre(0, 1, 0.1, "#x: y", Setting{4, 5}, Setting{1, 2.5}, "a"));
  EXPECT_THAT(
      messages,
      ElementsAre(
          "a is now test.params; dropped the parameters that belonged to test.sum: add, delay"));
  EXPECT_THAT(mistake("", {"dta.x=1"}),
              HasSubstr("--set dta.x=1: the graph has no node 'dta'; did you mean 'data'?"));
  EXPECT_THAT(mistake("", {"data.unreadable"}), HasSubstr("write it as node.parameter=value"));
}

class Subgraphs : public GraphTest {
 protected:
  Subgraphs() {
    folder.write("parts/add.yaml",
                 "fovea: 1\ninputs: [x]\nparams: {amount: 1}\n"
                 "nodes:\n  plus: {use: test.sum, in: x, with: {add: $amount}}\noutputs: {y: plus, "
                 "same: x}\n");
    folder.write("parts/twice.yaml",
                 "fovea: 1\ninputs: [x]\nparams: {each: ~}\nnodes:\n"
                 "  first: {use: add.yaml, in: x, with: {amount: $each}}\n"
                 "  second: {use: add.yaml, in: {x: first.y}, with: {amount: $each}}\n"
                 "outputs: {y: second}\n");
  }
  const std::string outer = "  t: {use: parts/twice, in: data, with: {each: 10}}\noutputs: {y: t}";
};

TEST_F(Subgraphs, NestAndTakeParameters) {
  EXPECT_THAT(outputs(load(outer), 2), ElementsAre(20, 21));
  EXPECT_THAT(outputs(load(outer, {"t.each=2"}), 2), ElementsAre(4, 5));
  EXPECT_THAT(outputs(load(outer, {"t.second.plus.add=500"}), 2), ElementsAre(510, 511));
  EXPECT_THAT(outputs(load("  t: {use: parts/add, in: [data, data]}\noutputs: {y: t}"), 3),
              ElementsAre(1, 4, 7));
}

TEST_F(Subgraphs, MistakesNameTheFileAtFault) {
  EXPECT_THAT(mistake("  t: {use: parts/twice, in: data}"), HasSubstr("has no default"));
  EXPECT_THAT(mistake("  t: {use: parts/add, in: data, with: {amont: 1}}"),
              HasSubstr("did you mean 'amount'?"));
  EXPECT_THAT(mistake("  t: {use: parts/add, in: data, with: {amount: x}}"),
              HasSubstr("graph.yaml:4:48: 'add' of"));
  EXPECT_THAT(mistake("  t: {use: parts/add}"), HasSubstr("needs its input 'x'"));
  EXPECT_THAT(mistake("  t: {use: parts/add, in: t.same}"), HasSubstr("leads back to itself"));
  EXPECT_THAT(mistake("  t: {use: graph.yaml}"), HasSubstr("includes itself"));
}

TEST_F(Subgraphs, TheResolvedGraphLoadsAsItself) {
  const Graph graph = trained(
      "  p: {use: test.params, in: data, with: {name: $$x, names: ['null', '', 'a: b', '~'], rate: "
      "0.30000000000000004}}\n"
      "  t: {use: parts/twice, in: data, with: {each: 1}}\n"
      "  c: {use: test.centre, in: t, fit: {views: 2, rewire: {t.first.plus.inputs: "
      "data.answer}}}\n"
      "  d: {reuse: c, in: data}\noutputs: {y: d}",
      3);
  save_model(graph, folder / "m.fovea");
  fs::remove_all(folder / "parts");
  const Graph loaded = load_model(folder / "m.fovea", {registry});
  EXPECT_EQ(resolved_yaml(loaded), resolved_yaml(graph));
  EXPECT_EQ(node(loaded, "p").settings, node(graph, "p").settings);
  EXPECT_EQ(outputs(loaded, 3), outputs(graph, 3));
}

TEST_F(GraphTest, EveryShippedGraphIsValid) {
  ASSERT_THAT(shipped_graphs(), ::testing::Contains("classify/phow"));
  for (const std::string& name : shipped_graphs()) {
    try {
      load_graph(name, {registry, {}, true});
    } catch (const UsageError& error) {
      // An optional plugin may be left out, as LibTorch is from the sanitized build.
      EXPECT_THAT(error.what(), HasSubstr("This Fovea was built without")) << name;
    }
  }
}

}  // namespace
}  // namespace fovea

#include <cstdio>
#include <exception>
#include <fovea/testing.hpp>
#include <vector>

using namespace fovea;

static void require(const Tensor& found, const std::vector<float>& expected, const char* what) {
  const auto values = found.values<float>();
  if (std::vector(values.begin(), values.end()) != expected) throw Error("wrong ", what);
}

static void test_example(const char* plugin) {
  testing::Harness node(plugin, "my_plugin.example", {{"grid", 2}});
  const Image image = Image::original(Tensor::of<float>({0, 0, 1, 1, 0, 1, 1, 1}, {2, 4, 1}));
  require(node.process<Vectors>({{"image", image}}).rows, {0, 1, 0.5, 1}, "cell means");
}

static void test_nearest_mean(const char* plugin) {
  testing::Harness node(plugin, "my_plugin.nearest_mean");
  node.set_classes({"low", "high"});
  node.fit({{{"vectors", Vectors::single({0})}, {"labels", Labels::single(0)}},
            {{"vectors", Vectors::single({2})}, {"labels", Labels::single(0)}},
            {{"vectors", Vectors::single({5})}, {"labels", Labels::single(1)}}});
  require(node.process<Scores>({{"vectors", Vectors::single({4})}}).rows, {-9, -1}, "scores");
}

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("give the plugin's file");
  test_example(argv[1]);
  test_nearest_mean(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

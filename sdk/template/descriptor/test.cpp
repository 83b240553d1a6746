#include <cstdio>
#include <exception>
#include <fovea/testing.hpp>
#include <vector>

using namespace fovea;

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("give the plugin's file");
  testing::Harness node(argv[1], "my_plugin.example", {{"size", 2}, {"step", 1}});
  const Image image = Image::original(Tensor::of<float>({0, 1, 1, 0, 1, 1}, {2, 3, 1}));
  const Features found = node.process<Features>({{"image", image}});

  const auto values = found.descriptors.values<float>();
  const std::vector<float> expected{-0.5, 0.5, -0.5, 0.5, 0, 0, 0, 0};
  if (std::vector(values.begin(), values.end()) != expected) throw Error("wrong descriptors");
  if (found.places.matrix<float>()(1, 0) != 2) throw Error("wrong place");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

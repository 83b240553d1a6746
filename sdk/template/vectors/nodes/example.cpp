#include <fovea/plugin.hpp>
#include <vector>

// A transform: one image in, one vector out.
struct Example : fovea::Transform {
  static constexpr fovea::About about{"my_plugin.example", "Mean brightness on a coarse grid."};

  fovea::Input<fovea::Image> image{this, "image", "Any size."};
  fovea::Output<fovea::Vectors> vectors{this, "vectors", "One value for each cell."};
  fovea::Param<int> grid{this, "grid", 8, "Cells along each side.", {1, 64}};

  void process(fovea::Item& item) const override {
    const fovea::Tensor grey = item[image].grey();
    const auto pixels = grey.matrix<float>();
    const int side = *grid;
    const float share = static_cast<float>(side * side) / static_cast<float>(grey.size());
    std::vector<float> cells(side * side);
    for (fovea::Index y = 0; y < pixels.rows; ++y) {
      for (fovea::Index x = 0; x < pixels.cols; ++x) {
        cells[y * side / pixels.rows * side + x * side / pixels.cols] += share * pixels(y, x);
      }
    }
    item.set(vectors, fovea::Vectors::single(cells));
  }
};

FOVEA_NODE(Example);

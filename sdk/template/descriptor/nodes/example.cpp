#include <fovea/plugin.hpp>
#include <iterator>
#include <vector>

// A local descriptor: any number of vectors for an image, each with its place.
struct Example : fovea::Transform {
  static constexpr fovea::About about{"my_plugin.example", "Grey patches, less their mean."};

  fovea::Input<fovea::Image> image{this, "image", "Any size."};
  fovea::Output<fovea::Features> features{this, "features", "None if the image is too small."};
  fovea::Param<int> size{this, "size", 6, "The side of a patch, in pixels.", {2, 64}};
  fovea::Param<int> step{this, "step", 4, "Pixels between patches.", {1, 64}};

  void process(fovea::Item& item) const override {
    const fovea::Image given = item[image];
    const fovea::Tensor grey = given.grey();
    const auto pixels = grey.matrix<float>();
    const int side = *size;
    std::vector<float> values;
    std::vector<float> places;
    for (int y = 0; y + side <= pixels.rows; y += *step) {
      for (int x = 0; x + side <= pixels.cols; x += *step) {
        float mean = 0;
        for (int i = 0; i < side * side; ++i) mean += pixels(y + i / side, x + i % side);
        mean /= side * side;
        for (int i = 0; i < side * side; ++i)
          values.push_back(pixels(y + i / side, x + i % side) - mean);
        places.insert(places.end(), {x + side / 2.0F, y + side / 2.0F, 1.0F * side, 0});
      }
    }
    const fovea::Index count = std::ssize(places) / 4;
    item.set(features, {fovea::Tensor::of(values, {count, side * side}),
                        fovea::Tensor::of(places, {count, 4}), given.frame});
  }
};

FOVEA_NODE(Example);

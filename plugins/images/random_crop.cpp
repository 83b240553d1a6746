#include <cmath>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct RandomCrop : Transform {
  static constexpr About about{"image.random_crop",
                               "Keeps a random part of every view but the first. It acts only for "
                               "an estimator with 'fit: {views: N}'."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "Unchanged outside fitting."};
  Param<double> min_share{this,
                          "min_share",
                          0.8,
                          "Each side keeps at least this share.",
                          {.min = 0.01, .max = 1, .flags = FOVEA_PARAM_IMAGE_SCALE}};

  void process(Item& item) const override {
    if (item.view() == 0) return item.forward(input, output);
    const Image image = item[input];
    Random random(item.seed());
    const auto part_of = [&](Index side) {
      return static_cast<double>(side) * std::lerp(*min_share, 1, random.uniform());
    };
    const cv::Size2d size{part_of(image.width()), part_of(image.height())};
    item.set(output, cropped(image, size, {random.uniform(), random.uniform()}));
  }
};

FOVEA_NODE(RandomCrop);

}  // namespace
}  // namespace fovea

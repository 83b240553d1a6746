#include <algorithm>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Crop : Transform {
  static constexpr About about{
      "image.crop",
      "Keeps a part of the image. Boxes and keypoints found in it still refer to the whole."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "At least one pixel."};
  Param<double> width{this,
                      "width",
                      1,
                      "As a share of the image's.",
                      {.min = 0, .max = 1, .flags = FOVEA_PARAM_IMAGE_SCALE}};
  Param<double> height{this,
                       "height",
                       1,
                       "As a share of the image's.",
                       {.min = 0, .max = 1, .flags = FOVEA_PARAM_IMAGE_SCALE}};
  Param<bool> square{this, "square", false, "Then shorten the longer side to the shorter."};
  Param<double> x{this, "x", 0.5, "Where the part lies: 0 at the left, 1 at the right.", {0, 1}};
  Param<double> y{this, "y", 0.5, "Likewise: 0 at the top, 1 at the bottom.", {0, 1}};

  void process(Item& item) const override {
    const Image image = item[input];
    cv::Size2d size(*width * static_cast<double>(image.width()),
                    *height * static_cast<double>(image.height()));
    if (*square) size.width = size.height = std::min(size.width, size.height);
    item.set(output, cropped(image, size, {*x, *y}));
  }
};

FOVEA_NODE(Crop);

}  // namespace
}  // namespace fovea

#include <opencv2/core.hpp>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Mirror : Transform {
  static constexpr About about{"image.mirror",
                               "Mirrors every second view, left to right. It acts only for an "
                               "estimator with 'fit: {views: 2}', and boxes follow."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "Unchanged outside fitting."};

  void process(Item& item) const override {
    if (item.view() % 2 == 0) return item.forward(input, output);
    const Image image = item[input];
    cv::Mat mirrored;
    cv::flip(as_mat(image.pixels), mirrored, 1);
    item.set(output, {as_tensor(mirrored), image.frame.mirrored()});
  }
};

FOVEA_NODE(Mirror);

}  // namespace
}  // namespace fovea

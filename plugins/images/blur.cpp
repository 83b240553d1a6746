#include <opencv2/imgproc.hpp>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Blur : Transform {
  static constexpr About about{"image.blur", "Smooths the image with a Gaussian."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "Of the same size and depth."};
  Param<double> deviation{this, "deviation", 1, "In pixels.", {0.1, 100}};

  void process(Item& item) const override {
    const Image image = item[input];
    cv::Mat smooth;
    cv::GaussianBlur(as_mat(image.pixels), smooth, {}, *deviation);
    item.set(output, {as_tensor(smooth), image.frame});
  }
};

FOVEA_NODE(Blur);

}  // namespace
}  // namespace fovea

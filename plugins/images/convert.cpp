#include <string>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

cv::Mat converted(const cv::Mat& pixels, cv::ColorConversionCodes code) {
  cv::Mat result;
  cv::cvtColor(pixels, result, code);
  return result;
}

cv::Mat convert(const Image& image, const std::string& space) {
  if (space == "grey") return converted(as_mat(image.pixels), cv::COLOR_BGR2GRAY);
  if (space == "bgr") return converted(as_mat(image.pixels), cv::COLOR_GRAY2BGR);
  // Only in 8 bits does OpenCV give every channel of these spaces the range of a pixel.
  const cv::Mat bytes = as_bgr_bytes(image);
  if (space == "hsv") return converted(bytes, cv::COLOR_BGR2HSV_FULL);
  return converted(bytes, space == "lab" ? cv::COLOR_BGR2Lab : cv::COLOR_BGR2YCrCb);
}

struct Convert : Transform {
  static constexpr About about{"image.convert", "Changes the colour space."};

  Input<Image> input{this, "image", "Grey or BGR."};
  Output<Image> output{this, "image", "hsv, lab and ycrcb have 8 bits; the others keep the depth."};
  Param<std::string> to{this, "to", "grey", "The colour space.",
                        one_of({"grey", "bgr", "hsv", "lab", "ycrcb"})};

  void process(Item& item) const override {
    const Image image = item[input];
    if (*to == (image.channels() == 1 ? "grey" : "bgr"))
      item.forward(input, output);
    else
      item.set(output, {as_tensor(convert(image, *to)), image.frame});
  }
};

FOVEA_NODE(Convert);

}  // namespace
}  // namespace fovea

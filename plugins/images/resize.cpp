#include <algorithm>
#include <cmath>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr int longest_side = 16384;

struct Resize : Transform {
  static constexpr About about{"image.resize",
                               "Brings an image to a size, or within limits. The limits only "
                               "shrink, and keep the aspect ratio. 0 turns a setting off."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "Averaged over areas when shrunk, else interpolated."};
  Param<int> width{this,
                   "width",
                   0,
                   "Exactly this wide. Without 'height', the aspect ratio is kept.",
                   {.min = 0, .max = longest_side, .flags = FOVEA_PARAM_IMAGE_SIDE}};
  Param<int> height{this,
                    "height",
                    0,
                    "Exactly this high. Without 'width', the aspect ratio is kept.",
                    {.min = 0, .max = longest_side, .flags = FOVEA_PARAM_IMAGE_SIDE}};
  Param<double> zoom{this,
                     "zoom",
                     1,
                     "Enlarge or shrink by this factor, before the limits.",
                     {.min = 0.001, .max = 16, .flags = FOVEA_PARAM_IMAGE_SCALE}};
  Param<int> max_width{
      this, "max_width", 0, "At most this wide.", {.min = 0, .flags = FOVEA_PARAM_IMAGE_SIDE}};
  Param<int> max_height{
      this, "max_height", 0, "At most this high.", {.min = 0, .flags = FOVEA_PARAM_IMAGE_SIDE}};
  Param<int> max_pixels{this,
                        "max_pixels",
                        4'000'000,
                        "At most about this many pixels, unless both sides are given.",
                        {.min = 0, .flags = FOVEA_PARAM_IMAGE_AREA}};

  cv::Size size_for(const Image& image) const {
    auto w = *zoom * static_cast<double>(image.width());
    auto h = *zoom * static_cast<double>(image.height());
    const double aspect = w / h;
    if (*width > 0 || *height > 0) {
      w = *width > 0 ? *width : *height * aspect;
      h = *height > 0 ? *height : *width / aspect;
    }
    double scale = 1;
    if (*max_width > 0) scale = std::min(scale, *max_width / w);
    if (*max_height > 0) scale = std::min(scale, *max_height / h);
    if (*max_pixels > 0 && (*width == 0 || *height == 0))
      scale = std::min(scale, std::sqrt(*max_pixels / (w * h)));
    return {std::max(1, cvRound(w * scale)), std::max(1, cvRound(h * scale))};
  }

  void process(Item& item) const override {
    const Image image = item[input];
    const cv::Size size = size_for(image);
    if (size.width == image.width() && size.height == image.height())
      item.forward(input, output);
    else
      item.set(output, resized(image, size));
  }
};

FOVEA_NODE(Resize);

}  // namespace
}  // namespace fovea

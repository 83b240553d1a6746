#include <algorithm>

#include "common/pictures.hpp"
#include "common/pixels.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Equalise : Transform {
  static constexpr About about{
      "image.equalise", "Spreads the brightness evenly over its range, and keeps the colours."};

  Input<Image> input{this, "image", "Grey or BGR."};
  Output<Image> output{this, "image", "8 bits."};
  Param<int> tiles{this,
                   "tiles",
                   0,
                   "Above 0, it works within this many tiles along each side (CLAHE).",
                   {0, 64}};
  Param<double> limit{this, "limit", 2, "With tiles: the greatest gain in contrast.", {1, 256}};

  cv::Mat equalised(const cv::Mat& grey) const {
    cv::Mat even;
    if (*tiles > 0)
      cv::createCLAHE(*limit, {std::min(*tiles, grey.cols), std::min(*tiles, grey.rows)})
          ->apply(grey, even);
    else
      cv::equalizeHist(grey, even);
    return even;
  }

  void process(Item& item) const override {
    const Image image = item[input];
    const cv::Mat grey = grey_bytes(image);
    const cv::Mat even = equalised(grey);
    if (image.channels() == 1) return item.set(output, {as_tensor(even), image.frame});
    const Tensor colours =
        image.pixels.dtype() == DType::u8 ? image.pixels : as_tensor(bgr_bytes(image));
    item.set(output, {with_brightness(colours, grey.data, even.data), image.frame});
  }
};

FOVEA_NODE(Equalise);

}  // namespace
}  // namespace fovea

#include "common/pixels.hpp"
#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Pixels : Transform {
  static constexpr About about{"descriptor.pixels",
                               "The pixels themselves, from 0 to 1, as one vector. Give "
                               "image.resize a width and height first."};

  Input<Image> image{this, "image", "Any depth."};
  Output<Vectors> vectors{this, "vectors", "Row by row."};
  Param<bool> colour{this, "colour", false,
                     "Three values a pixel, also for a grey image, in place of its brightness."};
  Param<bool> centre{this, "centre", false, "Take out the image's mean."};

  void process(Item& item) const override {
    Tensor values = *colour ? as_tensor(bgr_floats(item[image])) : grey_floats(item[image]);
    if (*centre) {
      const cv::Mat flat = as_mat(values).reshape(1);
      values = as_tensor(flat - cv::mean(flat)).reshaped(values.shape());
    }
    item.set(vectors, Vectors::flattened(values));
  }
};

FOVEA_NODE(Pixels);

}  // namespace
}  // namespace fovea

#include "common/dense_sift.hpp"

#include <vector>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct DenseSift : Transform {
  static constexpr About about{"descriptor.dense_sift",
                               "SIFT descriptors on a regular grid, at several scales. They match "
                               "VLFeat's fast dense SIFT."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  Output<Features> features{this, "features",
                            "128 bytes each; none if the image is smaller than a descriptor."};
  Param<int> step{this, "step", 3, "Pixels between descriptors.", {1, 1024}};
  Param<std::vector<int>> bin_sizes{this,
                                    "bin_sizes",
                                    {4, 6, 8, 10},
                                    "One scale each, in pixels. A descriptor is 4 x 4 bins.",
                                    {1, largest_sift_bin}};
  Param<double> magnification{
      this, "magnification", 6, "The image is blurred by the bin size over this.", {1, 100}};
  Param<double> window{this,
                       "window",
                       1.5,
                       "Deviation, in bins, of the Gaussian that weights the bins.",
                       {0.5, 100}};
  Param<double> min_contrast{
      this, "min_contrast", 0.005, "A patch with a lower mean gradient becomes all zeros.", {0, 1}};

  void process(Item& item) const override {
    item.set(features, dense_sift(item[image],
                                  {*step, *bin_sizes, 1 / *magnification, *window, *min_contrast}));
  }
};

FOVEA_NODE(DenseSift);

}  // namespace
}  // namespace fovea

#include <utility>

#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct WithPlace : Transform {
  static constexpr About about{
      "descriptor.with_place",
      "Appends each descriptor's x and y, so that VLAD and Fisher vectors see the layout without a "
      "pyramid (Sánchez, Perronnin and de Campos, 2012)."};

  Input<Features> input{this, "features", "Of any length."};
  Output<Features> output{this, "features", "Floats, longer by 2."};
  Param<double> weight{
      this, "weight", 1, "Across the image, each runs from minus to plus half of this.", {0, 1e6}};

  void process(Item& item) const override {
    const Features given = item[input];
    const auto places = given.places.matrix<float>();
    Array<float> shares({places.rows, 2});
    for (Index i = 0; i < places.rows; ++i) {
      shares[2 * i] = static_cast<float>(*weight * (places(i, 0) / given.frame.width - 0.5));
      shares[2 * i + 1] = static_cast<float>(*weight * (places(i, 1) / given.frame.height - 0.5));
    }
    item.set(output,
             {concatenate({{as_floats(given.magnitudes())}, {std::move(shares).freeze()}}).rows,
              given.places, given.frame});
  }
};

FOVEA_NODE(WithPlace);

}  // namespace
}  // namespace fovea

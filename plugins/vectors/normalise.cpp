#include <algorithm>
#include <string>
#include <utility>

#include "common/exponential.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Normalise : Transform {
  static constexpr About about{"vector.normalise",
                               "Raises each value to a power, keeping its sign, and brings the "
                               "vector to a set length. Zeros stay zeros."};

  Input<Vectors> input{this, "vectors", "One row for the image, or one for each box."};
  Output<Vectors> output{this, "vectors", "Equally long."};
  Param<std::string> norm{this, "norm", "l2", "l1 sums the magnitudes; l2 is the Euclidean length.",
                          one_of({"l1", "l2"})};
  Param<double> power{this, "power", 1, "0.5 damps large values.", {0.01, 4}};
  Param<double> length{this, "length", 1, "The norm of the result.", {1e-6, 1e6}};

  void process(Item& item) const override {
    const Vectors given = item[input];
    Array<float> out(given.rows.shape());
    std::copy_n(given.matrix().data, given.rows.size(), out.data());
    signed_power(out.values(), static_cast<float>(*power));
    for (Index row = 0; row < given.rows.rows(); ++row)
      (*norm == "l1" ? normalise_l1 : normalise_l2)(out.matrix().row(row));
    for (float& value : out.values()) value *= static_cast<float>(*length);
    item.set(output, {std::move(out).freeze(), given.regions, given.layout});
  }
};

FOVEA_NODE(Normalise);

}  // namespace
}  // namespace fovea

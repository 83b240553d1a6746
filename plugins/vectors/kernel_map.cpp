#include "common/kernel_map.hpp"

#include <string>
#include <utility>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

AdditiveKernel kernel_named(const std::string& name) {
  if (name == "chi2") return AdditiveKernel::chi2;
  return name == "intersection" ? AdditiveKernel::intersection : AdditiveKernel::jensen_shannon;
}

struct HomogeneousKernelMap : Transform {
  static constexpr About about{
      "vector.kernel_map",
      "Expands histograms so that a linear classifier acts like one with an additive kernel."};

  Input<Vectors> input{this, "vectors", "Usually histograms."};
  Output<Vectors> output{this, "vectors", "2 * order + 1 times as long."};
  Param<std::string> kernel{this, "kernel", "chi2", "The kernel to approximate.",
                            one_of({"chi2", "intersection", "jensen_shannon"})};
  Param<int> order{this, "order", 1, "Higher is closer to the kernel.", {0, 8}};
  Param<double> gamma{this,
                      "gamma",
                      0.5,
                      "Homogeneity: 1 is the plain kernel, and less damps large counts.",
                      {0.01, 2}};

  void prepare() override { map = KernelMap(kernel_named(*kernel), *order, *gamma); }

  void process(Item& item) const override {
    const auto [rows, regions, layout] = item[input];
    Array<float> features({rows.rows(), rows.cols() * map.expansion()});
    map.apply(rows.values<float>(), features.data());
    item.set(output, {std::move(features).freeze(), regions});
  }

  KernelMap map;
};

FOVEA_NODE(HomogeneousKernelMap);

}  // namespace
}  // namespace fovea

#include "fovea/plugin.hpp"
#include "torch/trained.hpp"

namespace fovea {
namespace {

constexpr Index longest_side = 128;

struct ConvNet : TrainedNetwork {
  static constexpr About about{
      "torch.convnet",
      "A small network after LeNet, trained from scratch on square images from descriptor.pixels: "
      "two convolutions with pooling, and a dense layer. Scores are probabilities. The result can "
      "follow the threads and the device.",
      64};

  ConvNet() : TrainedNetwork(6, 128, 0.003) {}

  Param<int> filters{
      this, "filters", 16, "Of the first convolution; the second has twice as many.", {1, 256}};
  Param<int> hidden{this, "hidden", 128, "The units of the dense layer.", {1, 4096}};

  Start start(Index length, const Round& round) const override {
    const Index channels = side_of(length, 1) > 0 ? 1 : 3;
    const Index side = side_of(length, channels);
    if (side == 0 || side > longest_side)
      throw Error("its vectors have ", length, " values, which are not a square image of up to ",
                  longest_side, " pixels a side. Give image.resize an equal width and height");
    return {lenet_weights(side, channels, *filters, *hidden, round.seed), side, channels};
  }
};

FOVEA_NODE(ConvNet);

}  // namespace
}  // namespace fovea

#include <string>
#include <utility>

#include "fovea/plugin.hpp"
#include "torch/trained.hpp"

namespace fovea {
namespace {

struct FineTune : TrainedNetwork {
  static constexpr About about{
      "torch.finetune",
      "Trains the last blocks of a pretrained ResNet with a new head. It reads the cells of the "
      "frozen blocks before them, from a resnet node with 'grid: 0', so those run once for each "
      "view. Scores are probabilities. The result can follow the threads and the device.",
      16};

  FineTune() : TrainedNetwork(6, 64, 0.003) {}

  Param<std::string> weights{this, "weights", "timm/resnet18.a1_in1k", "Those of the frozen node."};
  Param<std::string> after{this,
                           "after",
                           "-2",
                           "The 'layer' of the frozen node. -N trains the last N blocks.",
                           {.flags = FOVEA_PARAM_LITERAL}};

  Start start(Index length, const Round& round) const override {
    PretrainedResNet pretrained = PretrainedResNet::read(*weights, round);
    const ResNet blocks = pretrained.network.after(*after);
    const Index side = side_of(length, blocks.input_channels());
    if (side < 2)
      throw Error("its vectors have ", length, " values, which are not a square of cells of ",
                  blocks.input_channels(),
                  " channels. Give the frozen node 'grid: 0' and the layer '", *after, "'");
    pretrained.metadata.append_range(blocks.fields());
    return {std::move(pretrained.metadata), side, blocks.input_channels(), true};
  }
};

FOVEA_NODE(FineTune);

}  // namespace
}  // namespace fovea

#include <memory>
#include <string>
#include <utility>

#include "fovea/plugin.hpp"
#include "networks/network.hpp"
#include "torch/module.hpp"

namespace fovea {
namespace {

constexpr int resnet_batch_size = 8;

struct TorchResNet : Network {
  static constexpr About about{
      "torch.resnet",
      "Frozen features of a pretrained ResNet, by LibTorch and on a GPU if there is one. Their "
      "last digits can follow the batch and the device. The model holds the weights.",
      resnet_batch_size};

  ResNetParams resnet{this};
  Param<std::string> device = device_param(this);

  Fit update(const Round& round) const override {
    PretrainedResNet pretrained = resnet.read(round);
    pretrained.metadata.append_range(pretrained.network.fields());
    return {Value(ResNet::type, std::move(pretrained.metadata))};
  }

  void restore(const Value& state) override {
    layout = ResNet::from(state).layout();
    preprocessing = Preprocessing::from_state(state);
    most_at_once = resnet_batch_size;
    module = std::make_unique<Module>(state, *device);
  }

  NetworkOutput run(const Tensor& pictures) const override { return {module->cells(pictures)}; }

  std::unique_ptr<Module> module;
};

FOVEA_NODE(TorchResNet);

}  // namespace
}  // namespace fovea

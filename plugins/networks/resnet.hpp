// Residual networks (He, Zhang, Ren and Sun, 2016) of any depth, as timm and torchvision name them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/value.hpp"

namespace fovea {

/// A convolution with its batch normalisation folded in. It pads by half its side.
struct Convolution {
  std::string name;
  Tensor weights;  ///< f32, outputs x inputs x side x side
  Tensor biases;
  Index stride = 1;

  Index side() const { return weights.shape()[2]; }
};

/// The stem, with its pooling, or one residual block.
struct Block {
  std::string name;  ///< "stem", or such as "layer3.1"
  std::vector<Convolution> path;
  std::optional<Convolution> shortcut{};

  bool is_stem() const { return name == "stem"; }
};

/// How a network's cells lie over its input, in pixels.
struct CellLayout {
  Index stride = 1;  ///< cell i is centred on pixel i * stride
  Index field = 1;   ///< the side of what a cell can see
};

/// A run of consecutive blocks.
struct ResNet {
  static constexpr const char* type = "network.resnet/1";

  /// The tensors are "NAME.weight" and "NAME.bias" for each convolution.
  static ResNet from(const Value& value);
  std::vector<Field> fields() const;

  /// `layer` is a block, a stage such as "layer3" for its last block, or "-N" for the one that N
  /// others follow.
  ResNet up_to(const std::string& layer) const;
  ResNet after(const std::string& layer) const;

  Index input_channels() const { return blocks.front().path.front().weights.shape()[1]; }
  Index output_channels() const { return blocks.back().path.back().weights.rows(); }
  CellLayout layout() const;

  /// Runs the blocks through a backend, which has `convolve(convolution, x, rectify)`,
  /// `max_pool(x)` and `add_and_rectify(block, a, b)`.
  template <class Backend, class Activation>
  Activation run(Backend& backend, Activation x) const {
    for (const Block& block : blocks) {
      Activation y = x;
      for (const Convolution& each : block.path)
        y = backend.convolve(each, y, block.is_stem() || &each != &block.path.back());
      if (block.shortcut) x = backend.convolve(*block.shortcut, x, false);
      x = block.is_stem() ? backend.max_pool(y) : backend.add_and_rectify(block, y, x);
    }
    return x;
  }

  std::vector<Block> blocks;
};

struct PretrainedResNet {
  /// `weights` is a path or a name on the hub. Throws for any architecture but a plain ResNet.
  static PretrainedResNet read(const std::string& weights, const Context& context);

  ResNet network;
  /// The state tensors that record the checkpoint's preprocessing and source.
  std::vector<Field> metadata;
};

}  // namespace fovea

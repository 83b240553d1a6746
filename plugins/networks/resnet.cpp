#include "networks/resnet.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "networks/checkpoint_config.hpp"
#include "networks/safetensors.hpp"

namespace fovea {
namespace {

constexpr int stages = 4;

/// The name of the batch normalisation that follows a convolution.
std::string normalisation_of(std::string name) {
  if (name.ends_with("downsample.0")) return name.replace(name.size() - 1, 1, "1");
  return name.replace(name.rfind("conv"), 4, "bn");
}

void fold_normalisation(Convolution& convolution, const Value& file) {
  const Index outputs = convolution.weights.rows();
  const auto part = [&, name = normalisation_of(convolution.name)](const char* suffix) {
    return expect(file, name + suffix, {DType::f32}, {outputs}).values<float>();
  };
  const std::array parts{part(".weight"), part(".bias"), part(".running_mean"),
                         part(".running_var")};
  const auto& [gains, shifts, means, variances] = parts;
  const auto raw = convolution.weights.matrix<float>();
  Array<float> weights(convolution.weights.shape());
  Array<float> biases({outputs});
  for (Index c = 0; c < outputs; ++c) {
    if (variances[c] < 0) throw Error("a variance after ", convolution.name, " is negative");
    const float gain = gains[c] / std::sqrt(variances[c] + 1e-5F);
    // Dead channels hold weights so small that products with them would be subnormal and slow.
    std::transform(
        raw.row(c).begin(), raw.row(c).end(), weights.matrix().row(c).begin(),
        [&](float weight) { return std::abs(gain * weight) < 1e-15F ? 0 : gain * weight; });
    biases[c] = shifts[c] - gain * means[c];
  }
  convolution.weights = std::move(weights).freeze();
  convolution.biases = std::move(biases).freeze();
}

/// Finds the blocks by the names of their tensors, which come from a file or from a state.
class Assembler {
 public:
  Assembler(const Value& tensors, bool folded) : tensors_(tensors), folded_(folded) {
    if (has("conv1")) network.blocks.push_back({"stem", {convolution("conv1", 2)}});
    for (int stage = 1; stage <= stages; ++stage) {
      // A state may begin in the middle of a stage.
      for (int number = 0; number < 64; ++number) {
        const std::string name = message("layer", stage, ".", number);
        if (has(name + ".conv1")) add_block(name, stage > 1 && number == 0 ? 2 : 1);
      }
    }
    if (network.blocks.empty()) throw Error("it has no tensor such as 'conv1.weight'");
  }

  ResNet network;
  std::size_t convolutions = 0;

 private:
  bool has(const std::string& name) const {
    return static_cast<bool>(tensors_.find(name + ".weight"));
  }

  Convolution convolution(const std::string& name, Index stride) {
    Convolution found{
        name,
        expect(tensors_, name + ".weight", {DType::f32}, {any_size, any_size, any_size, any_size}),
        {},
        stride};
    if (found.weights.size() == 0 || found.side() % 2 == 0 ||
        found.side() != found.weights.shape()[3])
      throw Error(name, " has the shape ", found.weights.shape().text());
    if (folded_)
      found.biases = expect(tensors_, name + ".bias", {DType::f32}, {found.weights.rows()});
    else
      fold_normalisation(found, tensors_);
    ++convolutions;
    return found;
  }

  void add_block(const std::string& name, Index stride) {
    const bool bottleneck = has(name + ".conv3");
    Block block{name,
                {convolution(name + ".conv1", bottleneck ? 1 : stride),
                 convolution(name + ".conv2", bottleneck ? stride : 1)}};
    if (bottleneck) block.path.push_back(convolution(name + ".conv3", 1));
    if (has(name + ".downsample.0")) block.shortcut = convolution(name + ".downsample.0", stride);
    const Index inputs =
        network.blocks.empty() ? block.path[0].weights.shape()[1] : network.output_channels();
    Index channels = inputs;
    for (const Convolution& each : block.path) {
      if (each.weights.shape()[1] != std::exchange(channels, each.weights.rows()))
        throw Error(each.name, " does not take the channels before it");
    }
    if (block.shortcut ? block.shortcut->weights.shape() != Shape{channels, inputs, 1, 1}
                       : channels != inputs || stride != 1)
      throw Error("the shortcut of ", name, " does not fit");
    network.blocks.push_back(std::move(block));
  }

  const Value& tensors_;
  bool folded_;
};

std::ptrdiff_t blocks_up_to(const std::vector<Block>& blocks, const std::string& layer) {
  std::string names;
  for (auto count = std::ssize(blocks); count > 0; --count) {
    const std::string& name = blocks[count - 1].name;
    if (name == layer || name.starts_with(layer + ".") ||
        layer == message("-", std::ssize(blocks) - count))
      return count;
    names.insert(0, " " + name);
  }
  throw Error("the network has no layer '", layer, "'. It has", names);
}

/// Variants such as resnetblur50 have the tensors of a plain ResNet and compute something else.
void check_architecture(const CheckpointConfig& config) {
  std::string_view base_name =
      std::string_view(config.architecture).substr(0, config.architecture.find('.'));
  for (const std::string_view prefix : {"tv_", "ssl_", "swsl_", "gluon_", "wide_"}) {
    if (base_name.starts_with(prefix)) base_name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_2", "_v1b"}) {
    if (base_name.ends_with(suffix)) base_name.remove_suffix(suffix.size());
  }
  constexpr std::string_view family = "resnet";
  if (!base_name.empty() &&
      (!base_name.starts_with(family) ||
       base_name.find_first_not_of("0123456789", family.size()) != base_name.npos))
    throw Error("its architecture is ", config.architecture);
  // These show in the shapes of the tensors, or do not affect the features at inference.
  constexpr std::array supported_arguments{
      "base_width", "channels", "drop_block_rate", "drop_path_rate", "drop_rate",     "global_pool",
      "in_chans",   "layers",   "num_classes",     "stem_width",     "zero_init_last"};
  for (const std::string& argument : config.model_arguments) {
    if (!std::ranges::contains(supported_arguments, argument))
      throw Error("its config.json sets '", argument, "' in 'model_args'");
  }
}

}  // namespace

PretrainedResNet PretrainedResNet::read(const std::string& weights, const Context& context) {
  const auto checkpoint = Checkpoint::open(weights, "model.safetensors", context);
  const Value file = read_safetensors(checkpoint->read_weights(read_safetensors));
  const CheckpointConfig config = CheckpointConfig::read(*checkpoint);
  std::vector<Field> metadata = config.preprocessing.make_fields();
  metadata.push_back(checkpoint->make_source_field());
  try {
    check_architecture(config);
    const Assembler assembler(file, false);
    const auto convolution_count = std::ranges::count_if(
        file.fields(), [](const Field& field) { return field.tensor.shape().rank() == 4; });
    if (!assembler.network.blocks[0].is_stem() || assembler.network.input_channels() != 3)
      throw Error("it has no 'conv1.weight' for three channels");
    if (static_cast<std::size_t>(convolution_count) != assembler.convolutions)
      throw Error("it has convolutions of another kind");
    return {assembler.network, std::move(metadata)};
  } catch (const Error& error) {
    throw Error(weights, " is not a plain ResNet in timm's layout: ", error.what(),
                ". Export other networks to ONNX, for onnx.model");
  }
}

ResNet ResNet::from(const Value& value) {
  return Assembler(value, true).network;
}

std::vector<Field> ResNet::fields() const {
  std::vector<Field> all;
  const auto add = [&](const Convolution& each) {
    all.insert(all.end(),
               {{each.name + ".weight", each.weights}, {each.name + ".bias", each.biases}});
  };
  for (const Block& block : blocks) {
    std::for_each(block.path.begin(), block.path.end(), add);
    if (block.shortcut) add(*block.shortcut);
  }
  return all;
}

ResNet ResNet::up_to(const std::string& layer) const {
  return {{blocks.begin(), blocks.begin() + blocks_up_to(blocks, layer)}};
}

ResNet ResNet::after(const std::string& layer) const {
  const auto first = blocks.begin() + blocks_up_to(blocks, layer);
  if (first == blocks.end()) throw Error("no block follows '", layer, "'");
  return {{first, blocks.end()}};
}

CellLayout ResNet::layout() const {
  CellLayout layout;
  const auto pass = [&](Index side, Index stride) {
    layout.field += (side - 1) * layout.stride;
    layout.stride *= stride;
  };
  for (const Block& block : blocks) {
    for (const Convolution& each : block.path) pass(each.side(), each.stride);
    if (block.is_stem()) pass(3, 2);
  }
  return layout;
}

}  // namespace fovea

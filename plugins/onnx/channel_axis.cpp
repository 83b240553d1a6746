#include "onnx/channel_axis.hpp"

#include <onnx/onnx_pb.h>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "onnx/model_bytes.hpp"
#include "onnx/operators.hpp"

namespace fovea {
namespace {

constexpr std::string_view channels_first_operators =
    "AveragePool Conv ConvInteger ConvTranspose DeformConv DepthToSpace FusedConv "
    "GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool SpaceToDepth";

constexpr std::string_view axis_preserving_operators =
    "Abs Add BatchNormalization BiasGelu Cast Celu Clip Concat DequantizeLinear Div Dropout "
    "DynamicQuantizeLinear Elu Erf Exp FastGelu Gelu GroupNormalization HardSigmoid HardSwish "
    "Identity InstanceNormalization LRN LayerNormalization LeakyRelu Log LogSoftmax "
    "LpNormalization Max Min Mish Mul Neg PRelu Pad Pow QLinearAdd QuantizeLinear QuickGelu Relu "
    "Resize Selu Sigmoid Slice Softmax Softplus Split Sqrt Sub Sum Swish Tanh Upsample";

std::optional<ChannelAxis> propagate_channel_axis(const onnx::NodeProto& node,
                                                  const std::map<std::string, ChannelAxis>& axes) {
  const std::string& type = node.op_type();
  if (!is_builtin_domain(node.domain())) return std::nullopt;
  if (is_name_listed(channels_first_operators, type) ||
      (type == "QLinearConv" && is_standard_domain(node.domain())))
    return ChannelAxis{1};
  const auto input = std::ranges::find_if(
      node.input(), [&](const std::string& name) { return axes.contains(name); });
  if (input == node.input().end()) return std::nullopt;
  ChannelAxis axis = axes.at(*input);
  if (is_name_listed(axis_preserving_operators, type)) return axis;
  if (type == "Reshape" && axis.index == 1 && !axis.is_reshaped) return ChannelAxis{1, true};
  if (type != "Transpose" || node.attribute_size() != 1) return std::nullopt;
  const auto& permutation = node.attribute(0).ints();
  axis.index = static_cast<int>(std::ranges::find(permutation, axis.index) - permutation.begin());
  return axis;
}

}  // namespace

std::optional<ChannelAxis> trace_channel_axis(const Tensor& model, int input_channel_axis) {
  const onnx::ModelProto proto = parse_model(model.bytes());
  const onnx::GraphProto& graph = proto.graph();
  std::map<std::string, ChannelAxis> axes;
  for (const auto& input : graph.input()) axes[input.name()] = {input_channel_axis};
  // Before IR version 4, the weights are listed as inputs too.
  for (const auto& initializer : graph.initializer()) axes.erase(initializer.name());
  for (const onnx::NodeProto& node : graph.node()) {
    const auto axis = propagate_channel_axis(node, axes);
    // The other outputs, such as a quantization scale, are not feature maps.
    if (axis && node.output_size() > 0) axes[node.output(0)] = *axis;
  }
  const auto output = axes.find(graph.output(0).name());
  return output == axes.end() ? std::nullopt : std::optional(output->second);
}

std::optional<int> infer_channel_axis(const Shape& layer, Index input_height, Index input_width) {
  const auto compute_aspect_error = [&](int row_axis) {
    return std::abs(layer[row_axis] * input_width - layer[row_axis + 1] * input_height);
  };
  if (layer.size() == 1) return 1;
  if (compute_aspect_error(1) == compute_aspect_error(2)) return std::nullopt;
  return compute_aspect_error(2) < compute_aspect_error(1) ? 1 : 3;
}

}  // namespace fovea

#include <onnx/onnx_pb.h>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnx/model_bytes.hpp"

namespace fovea {
namespace {

using Names = std::vector<std::string>;

class ModelBuilder {
 public:
  ModelBuilder() {
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(13);
    auto* extensions = model_.add_opset_import();
    extensions->set_domain("com.microsoft");
    extensions->set_version(1);
    graph_.set_name("resnet");
    auto* input = graph_.add_input();
    input->set_name("pictures");
    auto* type = input->mutable_type()->mutable_tensor_type();
    type->set_elem_type(onnx::TensorProto::FLOAT);
    for (const char* axis : {"count", "height", "width"})
      type->mutable_shape()->add_dim()->set_dim_param(axis);
    type->mutable_shape()->add_dim()->set_dim_value(3);
  }

  /// Returns the name of its one output.
  std::string operation(const char* type, const Names& inputs, const std::string& output,
                        const std::map<std::string, std::vector<Index>>& attributes = {},
                        const char* domain = "") {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(type);
    node.set_domain(domain);
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    node.add_output(output);
    for (const auto& [name, values] : attributes) {
      onnx::AttributeProto& attribute = *node.add_attribute();
      attribute.set_name(name);
      attribute.set_type(onnx::AttributeProto::INTS);
      attribute.mutable_ints()->Add(values.begin(), values.end());
    }
    return output;
  }

  template <class T>
  std::string constant(const std::string& name, onnx::TensorProto::DataType type,
                       std::span<const T> values, const Shape& shape) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(shape.sizes().begin(), shape.sizes().end());
    tensor.set_raw_data(values.data(), values.size_bytes());
    return name;
  }
  std::string floats(const std::string& name, const Tensor& tensor) {
    return constant(name, onnx::TensorProto::FLOAT, tensor.values<float>(), tensor.shape());
  }

  std::string convolution(const char* type, const Names& inputs, const std::string& output,
                          const Convolution& shape) {
    return operation(
        type, inputs, output,
        {{"strides", {shape.stride, shape.stride}}, {"pads", std::vector(4, shape.side() / 2)}});
  }
  std::string pooling(const std::string& x) {
    return operation("MaxPool", {x}, "pooled",
                     {{"kernel_shape", {3, 3}}, {"strides", {2, 2}}, {"pads", {1, 1, 1, 1}}});
  }
  std::string channels_first(const std::string& x) {
    return operation("Transpose", {x}, "input", {{"perm", {0, 3, 1, 2}}});
  }
  std::string channels_last(const std::string& x) {
    return operation("Transpose", {x}, "cells", {{"perm", {0, 2, 3, 1}}});
  }

  Tensor finish(const Names& outputs) {
    for (const std::string& name : outputs) graph_.add_output()->set_name(name);
    return serialize_model(model_);
  }

 private:
  onnx::ModelProto model_;
  onnx::GraphProto& graph_ = *model_.mutable_graph();
};

struct FloatBackend : ModelBuilder {
  std::string convolve(const Convolution& each, const std::string& x, bool rectify) {
    const std::string sums = convolution(
        "Conv",
        {x, floats(each.name + ".weight", each.weights), floats(each.name + ".bias", each.biases)},
        each.name + (rectify ? ".sums" : ""), each);
    return activations.emplace_back(rectify ? operation("Relu", {sums}, each.name) : sums);
  }
  std::string max_pool(const std::string& x) { return pooling(x); }
  std::string add_and_rectify(const Block& block, const std::string& a, const std::string& b) {
    return activations.emplace_back(
        operation("Relu", {operation("Add", {a, b}, block.name + ".sums")}, block.name));
  }

  Names activations{"input"};
};

/// A byte stands for step * (byte - zero). A range that starts at 0 also does the rectifier's work.
struct ByteBackend : ModelBuilder {
  struct Activation {
    std::string name;
    std::string step_name;
    std::string zero_name;
    float step = 0;
  };

  explicit ByteBackend(const Ranges& given) : ranges(given) {}

  Activation activation(const std::string& name) {
    const float low = std::min(ranges.at(name).first, 0.0F);
    const float step = std::max(ranges.at(name).second - low, 1e-6F) / 255;
    const auto zero = static_cast<std::uint8_t>(std::min(255L, std::lround(-low / step)));
    return {name, floats(name + ".step", Tensor::scalar(step)),
            constant(name + ".zero", onnx::TensorProto::UINT8, std::span(&zero, 1), {}), step};
  }

  /// Each output channel's weights have a step of their own.
  Activation convolve(const Convolution& each, const Activation& x, bool /*rectify*/) {
    const auto weights = each.weights.matrix<float>();
    std::vector<std::int8_t> bytes;
    std::vector<float> steps;
    std::vector<std::int32_t> biases;
    for (Index c = 0; c < weights.rows; ++c) {
      const float bias = each.biases.values<float>()[c];
      float step = std::max(std::abs(bias) / x.step / 1e9F, 1e-12F);  // so that the bias fits
      for (const float weight : weights.row(c)) step = std::max(step, std::abs(weight) / 127);
      for (const float weight : weights.row(c))
        bytes.push_back(static_cast<std::int8_t>(std::lrint(weight / step)));
      steps.push_back(step);
      biases.push_back(static_cast<std::int32_t>(std::lrint(bias / x.step / step)));
    }
    const std::int8_t zero = 0;
    Activation y = activation(each.name);
    convolution(
        "QLinearConv",
        {x.name, x.step_name, x.zero_name,
         constant<std::int8_t>(each.name + ".weight", onnx::TensorProto::INT8, bytes,
                               each.weights.shape()),
         floats(each.name + ".weight.step", Tensor::of(std::move(steps))),
         constant(each.name + ".weight.zero", onnx::TensorProto::INT8, std::span(&zero, 1), {}),
         y.step_name, y.zero_name,
         constant<std::int32_t>(each.name + ".bias", onnx::TensorProto::INT32, biases,
                                {weights.rows})},
        y.name, each);
    return y;
  }

  Activation max_pool(Activation x) {
    x.name = pooling(x.name);
    return x;
  }

  Activation add_and_rectify(const Block& block, const Activation& a, const Activation& b) {
    Activation y = activation(block.name);
    operation("QLinearAdd",
              {a.name, a.step_name, a.zero_name, b.name, b.step_name, b.zero_name, y.step_name,
               y.zero_name},
              y.name, {}, "com.microsoft");
    return y;
  }

  const Ranges& ranges;
};

}  // namespace

Tensor resnet_model(const ResNet& network) {
  FloatBackend backend;
  return backend.finish(
      {backend.channels_last(network.run(backend, backend.channels_first("pictures")))});
}

Tensor resnet_model_to_calibrate(const ResNet& network) {
  FloatBackend backend;
  network.run(backend, backend.channels_first("pictures"));
  return backend.finish(backend.activations);
}

Tensor resnet_model_in_bytes(const ResNet& network, const Ranges& ranges) {
  ByteBackend backend(ranges);
  ByteBackend::Activation x = backend.activation("input");
  backend.channels_first(
      backend.operation("QuantizeLinear", {"pictures", x.step_name, x.zero_name}, "bytes"));
  x = network.run(backend, x);
  return backend.finish({backend.operation(
      "DequantizeLinear", {backend.channels_last(x.name), x.step_name, x.zero_name}, "floats")});
}

}  // namespace fovea

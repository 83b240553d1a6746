#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "torch/parts.hpp"

namespace fovea {
namespace {

struct TorchBackend {
  at::Tensor convolve(const std::string& name, const at::Tensor& x, Index stride,
                      Index padding) const {
    return at::conv2d(x, weights.at(name + ".weight"), weights.at(name + ".bias"), stride, padding);
  }
  at::Tensor convolve(const Convolution& each, const at::Tensor& x, bool rectify) const {
    at::Tensor sums = convolve(each.name, x, each.stride, each.side() / 2);
    return rectify ? sums.relu_() : sums;
  }
  static at::Tensor max_pool(const at::Tensor& x) { return at::max_pool2d(x, 3, 2, 1); }
  static at::Tensor add_and_rectify(const Block& /*block*/, const at::Tensor& a,
                                    const at::Tensor& b) {
    return (a + b).relu_();
  }

  const Weights& weights;
};

at::Device device_named(const std::string& name) {
  const bool has_gpu = name != "cpu" && at::hasCUDA() && at::getNumGPUs() > 0;
  if (name == "cuda" && !has_gpu)
    throw Error("'device' is cuda, and this LibTorch has no CUDA or finds no GPU");
  // TF32 keeps only three digits, so a model would give other features than on a CPU.
  if (has_gpu) at::globalContext().setAllowTF32CuDNN(false);
  return has_gpu ? at::kCUDA : at::kCPU;
}

}  // namespace

at::Tensor as_torch(const Tensor& tensor) {
  if (tensor.dtype() != DType::u16 && tensor.dtype() != DType::f32)
    throw Error("a network's weights must be f32");
  const auto sizes = tensor.shape().sizes();
  return at::from_blob(
      const_cast<char*>(tensor.bytes().data()), {sizes.data(), sizes.size()},
      [tensor](void* /*data*/) {},
      at::TensorOptions(tensor.dtype() == DType::u16 ? at::kBFloat16 : at::kFloat));
}

Tensor from_torch(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().to(at::kCPU).contiguous();
  return Tensor::view(DType::f32, Shape(std::span(plain.sizes().data(), plain.sizes().size())),
                      plain.data_ptr<float>(), plain);
}

at::Tensor Module::Parts::body(const Weights& with, at::Tensor x) const {
  const TorchBackend backend{with};
  if (resnet) return resnet->run(backend, x);
  x = 4 * x - 2;
  for (const char* name : {"first", "second"})
    x = at::max_pool2d(backend.convolve(name, x, 1, 2), 2, 2, 0, 1, true).relu();
  return at::linear(x.flatten(1), with.at("dense.weight"), with.at("dense.bias"))
      .relu()
      .unsqueeze(2)
      .unsqueeze(3);
}

at::Tensor Module::Parts::head(const Weights& with, const at::Tensor& means) {
  return at::linear(means + with.at("centring.bias"), with.at("head.weight"), with.at("head.bias"));
}

Module::Module(const Value& weights, const std::string& device)
    : parts_(new Parts{device_named(device), {}, {}}) {
  if (!weights.find("dense.weight")) parts_->resnet = ResNet::from(weights);
  for (const Field& field : weights.fields()) {
    if (!field.name.ends_with(".weight") && !field.name.ends_with(".bias")) continue;
    parts_->weights[field.name] =
        translate_torch_errors([&] { return as_torch(field.tensor).to(parts_->device); });
  }
}

Module::~Module() = default;

Tensor Module::cells(const Tensor& input) const {
  // Images run side by side on the runtime's threads. LibTorch keeps this number for each thread.
  if (at::get_num_threads() != 1) at::set_num_threads(1);
  return translate_torch_errors([&] {
    return from_torch(
        parts_->body(parts_->weights, as_torch(input).to(parts_->device).permute({0, 3, 1, 2}))
            .permute({0, 2, 3, 1}));
  });
}

Tensor Module::logits(const Tensor& cells) const {
  return translate_torch_errors([&] {
    return from_torch(
        Parts::head(parts_->weights, as_torch(cells).to(parts_->device).mean({1, 2})));
  });
}

std::vector<Field> lenet_weights(Index side, Index channels, Index width, Index hidden,
                                 std::uint64_t seed) {
  const Index quarter = (side + 3) / 4;
  Random random(seed);
  std::vector<Field> fields;
  for (const auto& [name, shape] :
       {std::pair{"first", Shape{width, channels, 5, 5}},
        std::pair{"second", Shape{2 * width, width, 5, 5}},
        std::pair{"dense", Shape{hidden, 2 * width * quarter * quarter}}}) {
    Array<float> weights(shape);
    for (float& weight : weights.values())
      weight = static_cast<float>(random.normal() / std::sqrt(shape.row_size()));
    fields.insert(fields.end(), {{message(name, ".weight"), std::move(weights).freeze()},
                                 {message(name, ".bias"), Array<float>({shape[0]}, 0).freeze()}});
  }
  return fields;
}

}  // namespace fovea

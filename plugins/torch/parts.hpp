#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "torch/module.hpp"

namespace fovea {

using Weights = std::map<std::string, at::Tensor>;

/// Shares the memory of an f32 tensor, or of a u16 one as bfloat16.
at::Tensor as_torch(const Tensor& tensor);
Tensor from_torch(const at::Tensor& tensor);

struct Module::Parts {
  /// Here activations are count x channels x height x width.
  at::Tensor body(const Weights& with, at::Tensor x) const;
  static at::Tensor head(const Weights& with, const at::Tensor& means);

  at::Device device;
  std::optional<ResNet> resnet;
  Weights weights;
};

/// Runs `work`, and throws LibTorch's errors without their stack traces. An allocation failure is
/// a FatalError.
template <class Work>
auto translate_torch_errors(const Work& work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    const std::string_view cause = error.what_without_backtrace();
    // Only the CUDA allocator has an exception type of its own.
    if (dynamic_cast<const c10::OutOfMemoryError*>(&error) || cause.contains("out of memory") ||
        cause.contains("DefaultCPUAllocator") || cause.contains("ALLOC_FAILED"))
      throw FatalError("LibTorch is out of memory: ", cause);
    throw Error("LibTorch failed: ", cause);
  }
}

}  // namespace fovea

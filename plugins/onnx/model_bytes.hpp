// Reading, changing and building serialised ONNX models.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "networks/checkpoint.hpp"
#include "networks/resnet.hpp"

namespace onnx {
class ModelProto;
}

namespace fovea {

/// The result has at least one output, and is not sanitized.
onnx::ModelProto parse_model(std::span<const char> bytes);
Tensor serialize_model(const onnx::ModelProto& model);

/// A sanitized model that contains all its weights and has the one output `layer`, or its first
/// output if `layer` is empty.
Tensor import_model(Checkpoint& checkpoint, const std::string& layer);

/// Returns the sanitized form of `bytes`. Throws if a tensor is in another file. A standard
/// opset above `opset_limit` is lowered to it.
Tensor sanitize_embedded_model(std::span<const char> bytes, int opset_limit);

/// The least and greatest value of each activation, by name.
using Ranges = std::map<std::string, std::pair<float, float>>;

/// These take and give pictures x height x width x channels. The second gives every activation, in
/// any layout. The third computes in 8 bits, within the ranges of those.
Tensor resnet_model(const ResNet& network);
Tensor resnet_model_to_calibrate(const ResNet& network);
Tensor resnet_model_in_bytes(const ResNet& network, const Ranges& ranges);

}  // namespace fovea

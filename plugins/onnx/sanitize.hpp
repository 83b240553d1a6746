// What ONNX Runtime is allowed to see of an untrusted model.
#pragma once

#include <functional>

namespace google::protobuf {
class Message;
}

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace fovea {

/// Calls `visit` for `root`, then for each message that `root` still contains, at any depth.
void visit_messages(google::protobuf::Message& root,
                    const std::function<void(google::protobuf::Message&)>& visit);

/// Gives each overload of a function its own name. ONNX Runtime would call one overload for all.
void rename_overloads(onnx::ModelProto& model);

/// Reduces `model` to allowlisted fields and operators, none of which can name a file, whichever
/// ONNX schemas Fovea and the runtime were built with. Other fields are removed; other operators
/// throw. `read_external_data` must set the `raw_data` of a tensor that is in a file, or throw.
void sanitize_model(onnx::ModelProto& model,
                    const std::function<void(onnx::TensorProto&)>& read_external_data);

}  // namespace fovea

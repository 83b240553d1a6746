#include "onnx/model_bytes.hpp"

#include <onnx/onnx_pb.h>
#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "onnx/operators.hpp"
#include "onnx/sanitize.hpp"

namespace fovea {
namespace {

std::string read_external_tensor(const onnx::TensorProto& tensor, Checkpoint& checkpoint) {
  std::map<std::string, std::string> entries;
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  const auto parse_entry = [&](const char* key) -> std::optional<std::uintmax_t> {
    const std::string& text = entries[key];
    if (text.empty()) return std::nullopt;
    std::uintmax_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
      throw Error("the ", key, " of tensor '", tensor.name(), "' is '", text,
                  "'; expected a byte count");
    return value;
  };
  return checkpoint.read_external_data(entries["location"], parse_entry("offset").value_or(0),
                                       parse_entry("length"));
}

void check_model_size(std::size_t byte_count) {
  if (byte_count > INT32_MAX) throw Error("the model is larger than 2 GB");
}

/// The value of that name, or the first output of the operation of that name.
std::string value_named(const onnx::GraphProto& graph, const std::string& layer) {
  std::vector<std::string> similar;
  std::vector<std::string> all;
  for (const onnx::NodeProto& node : graph.node()) {
    if (std::count(node.output().begin(), node.output().end(), layer) > 0) return layer;
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.output_size() == 0 || node.op_type() == "Constant") continue;
    if (node.name() == layer) return node.output(0);
    all.push_back(node.output(0));
    if (all.back().find(layer) != std::string::npos) similar.push_back(all.back());
  }
  const std::span names(similar.empty() ? all : similar);
  std::string text;
  for (const std::string& name : names.last(std::min<std::size_t>(names.size(), 12)))
    text += " " + name;
  throw Error("the model has no layer '", layer, "'. The last ",
              similar.empty() ? "ones" : "that hold those letters", " are", text);
}

/// Drops the operations and weights that `output` does not need. Nested graphs may read any outer
/// value.
void cut_after(onnx::GraphProto& graph, const std::string& output) {
  std::set<std::string> needed{output};
  for (int i = graph.node_size() - 1; i >= 0; --i) {
    const auto& gives = graph.node(i).output();
    if (std::none_of(gives.begin(), gives.end(), [&](const std::string& name) {
          return !name.empty() && needed.contains(name);
        }))
      graph.mutable_node()->DeleteSubrange(i, 1);
    else
      visit_messages(*graph.mutable_node(i), [&](google::protobuf::Message& proto) {
        if (const auto* node = google::protobuf::DynamicCastToGenerated<onnx::NodeProto>(&proto))
          needed.insert(node->input().begin(), node->input().end());
      });
  }
  const auto drop_unneeded = [&](auto& list) {
    list.erase(std::remove_if(list.begin(), list.end(),
                              [&](const auto& each) { return !needed.contains(each.name()); }),
               list.end());
  };
  drop_unneeded(*graph.mutable_initializer());
  drop_unneeded(*graph.mutable_input());
  graph.clear_output();
  graph.add_output()->set_name(output);
}

}  // namespace

onnx::ModelProto parse_model(std::span<const char> bytes) {
  check_model_size(bytes.size());
  onnx::ModelProto model;
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      model.graph().output_size() == 0) {
    throw Error("the weights are damaged, truncated or not an ONNX model");
  }
  return model;
}

Tensor serialize_model(const onnx::ModelProto& model) {
  const std::size_t byte_count = model.ByteSizeLong();
  check_model_size(byte_count);
  std::vector<std::uint8_t> bytes(byte_count);
  model.SerializeWithCachedSizesToArray(bytes.data());
  return Tensor::of(std::move(bytes));
}

Tensor import_model(Checkpoint& checkpoint, const std::string& layer) {
  onnx::ModelProto model =
      parse_model(checkpoint.read_weights([](std::string_view bytes) { parse_model(bytes); }));
  cut_after(*model.mutable_graph(), layer.empty() ? std::string(model.graph().output(0).name())
                                                  : value_named(model.graph(), layer));
  rename_overloads(model);
  std::size_t external_byte_count = 0;
  sanitize_model(model, [&](onnx::TensorProto& tensor) {
    tensor.set_raw_data(read_external_tensor(tensor, checkpoint));
    external_byte_count += tensor.raw_data().size();
    check_model_size(external_byte_count);
  });
  return serialize_model(model);
}

Tensor sanitize_embedded_model(std::span<const char> bytes, int opset_limit) {
  onnx::ModelProto model = parse_model(bytes);
  sanitize_model(model, [](const onnx::TensorProto& tensor) {
    throw Error("the tensor '", tensor.name(), "' of the network names another file");
  });
  visit_messages(model, [&](google::protobuf::Message& proto) {
    auto* opset = google::protobuf::DynamicCastToGenerated<onnx::OperatorSetIdProto>(&proto);
    if (opset && is_standard_domain(opset->domain()) && opset->version() > opset_limit)
      opset->set_version(opset_limit);
  });
  return serialize_model(model);
}

}  // namespace fovea

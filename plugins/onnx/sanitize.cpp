#include "onnx/sanitize.hpp"

#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/error.hpp"
#include "onnx/operators.hpp"

namespace fovea {
namespace {

using google::protobuf::DynamicCastToGenerated;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

/// An IR version that defines all of `allowed_fields`. The runtime rejects versions after its own.
constexpr std::int64_t max_ir_version = 10;

/// Fields of IR versions 9 and 10. The linked schema may be older, and parse them as unknown.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

/// The field numbers in onnx.proto that affect inference. Absent are external data, metadata (which
/// can hold session options), documentation, training graphs and device configurations.
const std::map<std::string, std::vector<int>, std::less<>> allowed_fields{
    {"onnx.ModelProto", {1, 7, 8, 25}},
    {"onnx.OperatorSetIdProto", {1, 2}},
    {"onnx.FunctionProto", {1, 4, 5, 6, 7, 9, 10, function_defaults_field}},
    {"onnx.GraphProto", {1, 2, 5, 11, 12, 13, 15}},
    {"onnx.NodeProto", {1, 2, 3, 4, 5, 7}},
    {"onnx.AttributeProto", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 15, 20, 21, 22, 23}},
    {"onnx.TensorProto", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    {"onnx.TensorProto.Segment", {1, 2}},
    {"onnx.SparseTensorProto", {1, 2, 3}},
    {"onnx.ValueInfoProto", {1, 2}},
    {"onnx.TypeProto", {1, 4, 5, 8, 9}},
    {"onnx.TypeProto.Tensor", {1, 2}},
    {"onnx.TypeProto.SparseTensor", {1, 2}},
    {"onnx.TypeProto.Sequence", {1}},
    {"onnx.TypeProto.Map", {1, 2}},
    {"onnx.TypeProto.Optional", {1}},
    {"onnx.TensorShapeProto", {1}},
    {"onnx.TensorShapeProto.Dimension", {1, 2}}};

std::vector<const FieldDescriptor*> list_fields(const Message& proto) {
  std::vector<const FieldDescriptor*> fields;
  proto.GetReflection()->ListFields(proto, &fields);
  return fields;
}

bool is_unknown_field_allowed(const Message& proto, const UnknownField& field) {
  return proto.GetDescriptor() == onnx::FunctionProto::descriptor() &&
         field.number() == function_defaults_field &&
         field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
}

/// Returns ":OVERLOAD" from the string field `number`, known or not, or "" if that is empty.
std::string get_overload_suffix(const Message& proto, int number) {
  const auto& reflection = *proto.GetReflection();
  const FieldDescriptor* descriptor = proto.GetDescriptor()->FindFieldByNumber(number);
  std::string overload = descriptor ? reflection.GetString(proto, descriptor) : "";
  const UnknownFieldSet& fields = reflection.GetUnknownFields(proto);
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED)
      overload = field.length_delimited();
  }
  return overload.empty() ? "" : ":" + overload;
}

void remove_other_fields(Message& proto) {
  const auto& reflection = *proto.GetReflection();
  const std::vector<int>& numbers = allowed_fields.at(std::string(proto.GetTypeName()));
  for (const FieldDescriptor* field : list_fields(proto)) {
    if (!std::ranges::contains(numbers, field->number())) reflection.ClearField(&proto, field);
  }
  const UnknownFieldSet& unknown_fields = reflection.GetUnknownFields(proto);
  if (unknown_fields.empty()) return;
  UnknownFieldSet remaining_fields;
  for (int i = 0; i < unknown_fields.field_count(); ++i) {
    if (is_unknown_field_allowed(proto, unknown_fields.field(i)))
      remaining_fields.AddField(unknown_fields.field(i));
  }
  reflection.MutableUnknownFields(&proto)->Swap(&remaining_fields);
}

/// Visits the default attributes of `function` if the linked schema left them unparsed.
void visit_unparsed_defaults(onnx::FunctionProto& function,
                             const std::function<void(Message&)>& visit) {
  UnknownFieldSet& fields = *function.mutable_unknown_fields();
  UnknownFieldSet visited_fields;
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (!is_unknown_field_allowed(function, field)) {
      visited_fields.AddField(field);
      continue;
    }
    onnx::AttributeProto attribute;
    if (!attribute.ParseFromString(field.length_delimited()))
      throw Error("the function '", function.name(), "' has a damaged default attribute");
    visit_messages(attribute, visit);
    visited_fields.AddLengthDelimited(function_defaults_field, attribute.SerializeAsString());
  }
  fields.Swap(&visited_fields);
}

/// Renames a domain of the model's own functions, so that it cannot select an operator that the
/// runtime registers under the same name. Idempotent.
template <class Proto>
void isolate_domain(Proto& proto) {
  constexpr std::string_view prefix = "function.";
  if (!is_builtin_domain(proto.domain()) && !proto.domain().starts_with(prefix))
    proto.set_domain(message(prefix, proto.domain()));
}

void check_opset(const onnx::OperatorSetIdProto& opset) {
  if (is_standard_domain(opset.domain()) && opset.version() > max_opset_version) {
    throw Error("the model has opset ", opset.version(), "; expected at most ", max_opset_version,
                ". Export it with a lower opset");
  }
}

}  // namespace

void visit_messages(Message& root, const std::function<void(Message&)>& visit) {
  visit(root);
  const auto& reflection = *root.GetReflection();
  for (const FieldDescriptor* field : list_fields(root)) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (!field->is_repeated()) visit_messages(*reflection.MutableMessage(&root, field), visit);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(root, field); ++i)
      visit_messages(*reflection.MutableRepeatedMessage(&root, field, i), visit);
  }
  if (auto* function = DynamicCastToGenerated<onnx::FunctionProto>(&root))
    visit_unparsed_defaults(*function, visit);
}

void rename_overloads(onnx::ModelProto& model) {
  visit_messages(model, [](Message& proto) {
    if (auto* function = DynamicCastToGenerated<onnx::FunctionProto>(&proto))
      *function->mutable_name() += get_overload_suffix(proto, function_overload_field);
    else if (auto* node = DynamicCastToGenerated<onnx::NodeProto>(&proto))
      *node->mutable_op_type() += get_overload_suffix(proto, node_overload_field);
  });
}

void sanitize_model(onnx::ModelProto& model,
                    const std::function<void(onnx::TensorProto&)>& read_external_data) {
  std::set<std::pair<std::string, std::string>> functions;
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    isolate_domain(function);
    if (!is_builtin_domain(function.domain()))
      functions.emplace(function.domain(), function.name());
  }
  visit_messages(model, [&](Message& proto) {
    if (auto* tensor = DynamicCastToGenerated<onnx::TensorProto>(&proto)) {
      if (tensor->data_location() == onnx::TensorProto::EXTERNAL) read_external_data(*tensor);
    } else if (auto* opset = DynamicCastToGenerated<onnx::OperatorSetIdProto>(&proto)) {
      check_opset(*opset);
      isolate_domain(*opset);
    } else if (auto* node = DynamicCastToGenerated<onnx::NodeProto>(&proto)) {
      const std::string domain = node->domain();
      isolate_domain(*node);
      if (!is_operator_allowed(domain, node->op_type()) &&
          !functions.contains({node->domain(), node->op_type()})) {
        throw Error("the model uses the operator '", node->op_type(), "' of the domain '",
                    domain.empty() ? "ai.onnx" : domain, "', which Fovea does not allow");
      }
    }
    remove_other_fields(proto);
  });
  model.set_ir_version(std::min<std::int64_t>(model.ir_version(), max_ir_version));
}

}  // namespace fovea

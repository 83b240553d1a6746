#include "report/schema.hpp"

#include <string>
#include <vector>

#include "registry/manifest.hpp"
#include "support/json.hpp"

namespace fovea {
namespace {

constexpr const char* outline = R"json({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "Fovea graph",
  "type": "object",
  "required": ["fovea", "nodes"],
  "additionalProperties": false,
  "properties": {
    "fovea": {"const": 1, "description": "The version of the graph format."},
    "about": {"type": "string"},
    "classes": {"$ref": "#/definitions/names"},
    "inputs": {"$ref": "#/definitions/names"},
    "params": {"type": "object", "description": "Defaults, which nodes read as $name."},
    "nodes": {"type": "object", "additionalProperties": {"$ref": "#/definitions/node"}},
    "outputs": {"type": "object", "additionalProperties": {"type": "string"}}
  },
  "definitions": {
    "names": {"type": ["string", "array"], "items": {"type": "string"}},
    "param": {"type": "string", "pattern": "^\\$"},
    "node": {
      "type": "object",
      "additionalProperties": false,
      "oneOf": [{"required": ["use"]}, {"required": ["reuse"]}],
      "properties": {
        "use": {"anyOf": [{"type": "string", "pattern": "^\\$|/|\\.ya?ml$"}]},
        "in": {
          "type": ["string", "array", "object"],
          "items": {"type": "string"},
          "additionalProperties": {"$ref": "#/definitions/names"}
        },
        "with": {"type": "object"},
        "reuse": {"type": "string", "description": "The fitted node whose state this one shares."},
        "from": {"type": "string", "description": "The model file in which that node lies."},
        "fit": {
          "type": "object",
          "additionalProperties": false,
          "properties": {
            "views": {"type": "integer", "minimum": 1},
            "hold_out": {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
            "rewire": {"type": "object", "additionalProperties": {"$ref": "#/definitions/names"}}
          }
        }
      },
      "allOf": []
    }
  }
})json";

/// A parameter's declaration already uses JSON Schema's words for one value.
Json param_schema(const Json& declared) {
  Json one = declared;
  for (const char* key : {"name", "help", "default"}) one.erase(key);
  Json forms{one, {{"$ref", "#/definitions/param"}}};
  if (declared["default"].is_array())
    forms.push_back({{"type", "array"}, {"minItems", 1}, {"items", {{"anyOf", forms}}}});
  return {{"description", declared["help"]}, {"default", declared["default"]}, {"anyOf", forms}};
}

Json only(const Json& properties) {
  return {{"additionalProperties", false}, {"properties", properties}};
}

Json node_rule(const NodeType& node) {
  Json ports = Json::object();
  for (const host::PortInfo& port : node.inputs) ports[port.name] = {{"description", port.help}};
  Json params = Json::object();
  const Json declared = json_of(node);
  for (const Json& param : declared["params"])
    params[param["name"].get<std::string>()] = param_schema(param);
  return {{"if", {{"required", {"use"}}, {"properties", {{"use", {{"const", node.name}}}}}}},
          {"then", {{"properties", {{"in", only(ports)}, {"with", only(params)}}}}}};
}

}  // namespace

std::string graph_schema(const std::vector<NodeType>& nodes) {
  Json schema = Json::parse(outline);
  Json& entry = schema["definitions"]["node"];
  for (const NodeType& node : nodes) {
    if (node.kind == host::Kind::stream) continue;
    entry["properties"]["use"]["anyOf"].push_back(
        {{"const", node.name}, {"description", node.help}});
    entry["allOf"].push_back(node_rule(node));
  }
  return json_text(schema, 1) + "\n";
}

}  // namespace fovea

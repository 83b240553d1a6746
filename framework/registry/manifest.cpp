#include "registry/manifest.hpp"

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "fovea/error.hpp"
#include "host/library.hpp"
#include "support/json.hpp"

namespace fovea::host {

NLOHMANN_JSON_SERIALIZE_ENUM(Kind, {{Kind::transform, name_of(Kind::transform)},
                                    {Kind::serial, name_of(Kind::serial)},
                                    {Kind::estimator, name_of(Kind::estimator)},
                                    {Kind::reducer, name_of(Kind::reducer)},
                                    {Kind::source, name_of(Kind::source)},
                                    {Kind::stream, name_of(Kind::stream)}})
NLOHMANN_JSON_SERIALIZE_ENUM(ParamKind, {{ParamKind::boolean, "boolean"},
                                         {ParamKind::integer, "integer"},
                                         {ParamKind::real, "number"},
                                         {ParamKind::text, "string"}})

static void to_json(Json& json, const PortInfo& port) {
  json = {{"name", port.name},         {"type", port.type}, {"help", port.help},
          {"optional", port.optional}, {"list", port.list}, {"fit_only", port.fit_only},
          {"truth", port.truth}};
}

static void from_json(const Json& json, PortInfo& port) {
  port = {json.at("name"), json.at("type"),     json.at("help"), json.at("optional"),
          json.at("list"), json.at("fit_only"), json.at("truth")};
}

static Json number_json(ParamKind kind, double number) {
  if (kind == ParamKind::boolean) return number != 0;
  return kind == ParamKind::integer ? Json(static_cast<long long>(number)) : Json(number);
}

static void to_json(Json& json, const ParamInfo& param) {
  Json values = param.default_value.texts;
  for (const double number : param.default_value.numbers) {
    values.push_back(number_json(param.kind, number));
  }
  json = {{"name", param.name},
          {"help", param.help},
          {"type", param.kind},
          {"default", param.list ? values : values.at(0)}};
  if (std::isfinite(param.min)) json["minimum"] = number_json(param.kind, param.min);
  if (std::isfinite(param.max)) json["maximum"] = number_json(param.kind, param.max);
  if (!param.choices.empty()) json["enum"] = param.choices;
  if (param.is_literal) json["literal"] = true;
  if (param.is_runtime) json["runtime"] = true;
  if (param.size_flags != 0) json["size_flags"] = param.size_flags;
}

static void from_json(const Json& json, ParamInfo& param) {
  const Json& given = json.at("default");
  param = {json.at("name"),
           json.at("help"),
           json.at("type"),
           given.is_array(),
           {},
           json.value("minimum", -HUGE_VAL),
           json.value("maximum", HUGE_VAL),
           json.value("enum", std::vector<std::string>()),
           json.value("literal", false),
           json.value("runtime", false),
           json.value("size_flags", 0U)};
  for (const Json& value : given) {
    if (value.is_string())
      param.default_value.texts.push_back(value);
    else if (value.is_boolean())
      param.default_value.numbers.push_back(value == true ? 1 : 0);
    else
      param.default_value.numbers.push_back(value);
  }
}

static void from_json(const Json& json, NodeInfo& node) {
  node = {json.at("name"),     json.at("help"),   json.at("kind"),    json.at("batch"),
          json.at("suffixes"), json.at("inputs"), json.at("outputs"), json.at("params")};
}

}  // namespace fovea::host

namespace fovea {
namespace {

fs::path manifest_of(fs::path plugin) {
  return plugin.replace_extension(".json");
}

std::vector<host::NodeInfo> ask(const fs::path& plugin) {
  std::vector<host::NodeInfo> nodes;
  for (const fovea_node& node : host::load_plugin(plugin.native()).nodes) {
    try {
      nodes.push_back(host::describe(node));
    } catch (const Error& error) {
      throw Error("in the plugin ", plugin.string(), ", ", error.what());
    }
  }
  return nodes;
}

}  // namespace

Json json_of(const host::NodeInfo& node) {
  return {{"name", node.name},       {"help", node.help},         {"kind", node.kind},
          {"batch", node.batch},     {"suffixes", node.suffixes}, {"inputs", node.inputs},
          {"outputs", node.outputs}, {"params", node.params}};
}

void write_manifest(const fs::path& plugin) {
  Json nodes = Json::array();
  for (const host::NodeInfo& node : ask(plugin)) nodes.push_back(json_of(node));
  const unsigned abi_version = host::load_plugin(plugin.native()).abi_version;
  write_file(manifest_of(plugin), json_text({{"abi", abi_version}, {"nodes", nodes}}, 1));
}

std::vector<host::NodeInfo> read_declarations(const fs::path& plugin) {
  const fs::path file = manifest_of(plugin);
  if (!fs::exists(file)) return ask(plugin);
  try {
    const Json manifest = Json::parse(read_file(file));
    host::require_abi(plugin, manifest.at("abi"));
    return manifest.at("nodes");
  } catch (const Json::exception& error) {
    throw Error("the manifest ", file.string(), " is damaged (", error.what(),
                "). Write it again with: fovea manifest ", plugin.string());
  }
}

}  // namespace fovea

#include "graph/settings.hpp"

#include <cmath>
#include <istream>
#include <sstream>
#include <string>
#include <vector>

#include "fovea/text.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

/// NaN, which no parameter accepts, for text that is something else.
double boolean_in(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return 1;
  return word == "false" || word == "no" || word == "off" || word == "0" ? 0 : NAN;
}

/// The value's texts, or none if it is not a scalar or a list of scalars.
std::vector<std::string> texts_in(const YamlPtr& value, const host::ParamInfo& param) {
  std::vector<std::string> texts;
  // `--set node.sizes=4,6` is a list. In a list of reals the comma could be a decimal one.
  if (param.list && param.kind == host::ParamKind::integer && value->kind == Yaml::Kind::scalar) {
    std::istringstream list(value->text);
    for (std::string part; std::getline(list >> std::ws, part, ',');) texts.push_back(part);
    return texts;
  }
  for (const YamlPtr& item : Yaml::one_or_many(value)) {
    if (item->kind != Yaml::Kind::scalar) return {};
    texts.push_back(item->text);
  }
  return texts;
}

Setting setting_in(const YamlPtr& value, const host::ParamInfo& param) {
  Setting setting;
  for (const std::string& text : texts_in(value, param)) {
    if (param.kind == host::ParamKind::text)
      setting.texts.push_back(text);
    else
      setting.numbers.push_back(param.kind == host::ParamKind::boolean
                                    ? boolean_in(text)
                                    : number_in(text).value_or(NAN));
  }
  return setting;
}

}  // namespace

std::vector<Setting> read_settings(const host::NodeInfo& node, const std::vector<Yaml::Entry>& with,
                                   Diagnostics& diagnostics) {
  std::vector<Setting> settings = node.default_settings();
  for (const auto& [name, at, value] : with) {
    const auto index = host::index_of(node.params, name);
    if (!index) {
      diagnostics.error(at, node.name, " has no parameter '", name, "'",
                        name.find(':') != std::string::npos
                            ? "; put a space after the colon"
                            : suggestion(name, names_of(node.params)));
      continue;
    }
    const host::ParamInfo& param = node.params[*index];
    settings[*index] = setting_in(value, param);
    if (!param.accepts(settings[*index])) {
      diagnostics.error(value->kind == Yaml::Kind::nothing ? at : value->at, "'", name, "' of ",
                        node.name, " must be ", param.expectation(), ", not ",
                        value->items.empty() ? value->described() : "this list");
    }
  }
  return settings;
}

}  // namespace fovea

#include "host/declaration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fovea/error.hpp"

namespace fovea::host {
namespace {

std::string spell_number(double number) {
  if (number == std::trunc(number) && std::abs(number) < 1e15) {
    return std::to_string(static_cast<long long>(number));
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

std::string text_or_empty(const char* text) {
  return text ? text : "";
}

std::vector<std::string> until_null(const char* const* texts) {
  std::vector<std::string> all;
  for (; texts && *texts; ++texts) all.emplace_back(*texts);
  return all;
}

std::vector<PortInfo> describe(std::span<const fovea_port> ports) {
  std::vector<PortInfo> all;
  for (const fovea_port& port : ports) {
    const auto has = [&](unsigned flag) { return (port.flags & flag) != 0; };
    if (!port.name || !port.type) throw Error("a port lacks its name or type");
    if (index_of(all, port.name)) throw Error("two ports are named '", port.name, "'");
    all.push_back({port.name, port.type, text_or_empty(port.help), has(FOVEA_PORT_OPTIONAL),
                   has(FOVEA_PORT_LIST), has(FOVEA_PORT_FIT_ONLY), has(FOVEA_PORT_TRUTH)});
  }
  return all;
}

ParamInfo describe(const fovea_param& param, std::uint32_t flags) {
  if (!param.name || param.kind < FOVEA_BOOLEAN || param.kind > FOVEA_TEXT) {
    throw Error("a parameter lacks its name or kind");
  }
  ParamInfo info{param.name,
                 text_or_empty(param.help),
                 static_cast<ParamKind>(param.kind),
                 param.is_list != 0,
                 {},
                 param.min,
                 param.max,
                 until_null(param.choices),
                 (flags & FOVEA_PARAM_LITERAL) != 0,
                 (flags & FOVEA_PARAM_RUNTIME) != 0,
                 flags & (FOVEA_PARAM_DECODED_SIDE | FOVEA_PARAM_IMAGE_SIDE |
                          FOVEA_PARAM_IMAGE_AREA | FOVEA_PARAM_IMAGE_SCALE)};
  const auto& [count, numbers, texts] = param.default_value;
  if (info.kind == ParamKind::text && texts) info.default_value.texts.assign(texts, texts + count);
  if (info.kind != ParamKind::text && numbers) {
    info.default_value.numbers.assign(numbers, numbers + count);
  }
  if (!info.accepts(info.default_value)) {
    throw Error("the default of '", info.name, "' is not ", info.expectation());
  }
  return info;
}

bool has_functions(const fovea_node& node) {
  switch (node.kind) {
    case FOVEA_TRANSFORM:
    case FOVEA_SERIAL:
      return node.process;
    case FOVEA_ESTIMATOR:
      return node.process && node.collect && node.update;
    case FOVEA_REDUCER:
      return node.collect && node.update;
    case FOVEA_SOURCE:
      return node.list && node.load;
    case FOVEA_STREAM:
      return node.open && node.process && node.output_count == 1;
    default:
      return false;
  }
}

}  // namespace

const char* name_of(Kind kind) {
  return std::array{"transform", "serial", "estimator", "reducer", "source", "stream"}.at(
      static_cast<std::size_t>(kind));
}

bool ParamInfo::has_min() const {
  return min > (kind == ParamKind::integer ? INT_MIN : -HUGE_VAL);
}

bool ParamInfo::has_max() const {
  return max < (kind == ParamKind::integer ? INT_MAX : HUGE_VAL);
}

bool ParamInfo::accepts(const Setting& setting) const {
  const std::size_t count = kind == ParamKind::text ? setting.texts.size() : setting.numbers.size();
  if (count == 0 || (count > 1 && !list)) return false;
  const auto text_fits = [&](const std::string& text) {
    return choices.empty() || std::count(choices.begin(), choices.end(), text) > 0;
  };
  const auto number_fits = [&](double number) {
    if (kind == ParamKind::boolean) return number == 0 || number == 1;
    return std::isfinite(number) && number >= min && number <= max &&
           (kind == ParamKind::real || number == std::trunc(number));
  };
  return std::all_of(setting.texts.begin(), setting.texts.end(), text_fits) &&
         std::all_of(setting.numbers.begin(), setting.numbers.end(), number_fits);
}

std::string ParamInfo::expectation() const {
  if (kind == ParamKind::boolean) return "true or false";
  const std::string article = list ? "a list of " : "a ";
  const std::string plural = list ? "s" : "";
  if (kind == ParamKind::text) {
    if (choices.empty()) return article + "text" + plural;
    return (list ? article : "one of ") + joined(choices);
  }
  std::string text = article + (kind == ParamKind::integer ? "whole number" : "number") + plural;
  if (has_min() && has_max())
    return text + " from " + spell_number(min) + " to " + spell_number(max);
  if (has_min()) return text + " of at least " + spell_number(min);
  return has_max() ? text + " of at most " + spell_number(max) : text;
}

std::string ParamInfo::spell(const Setting& setting) const {
  std::vector<std::string> parts = setting.texts;
  for (const double number : setting.numbers) {
    if (kind == ParamKind::boolean)
      parts.emplace_back(number != 0 ? "true" : "false");
    else
      parts.push_back(spell_number(number));
  }
  return list ? "[" + joined(parts) + "]" : joined(parts);
}

std::vector<Setting> NodeInfo::default_settings() const {
  std::vector<Setting> settings;
  settings.reserve(params.size());
  for (const ParamInfo& param : params) settings.push_back(param.default_value);
  return settings;
}

NodeInfo describe(const fovea_node& node) {
  if (!node.name) throw Error("a node has no name");
  try {
    if (!has_functions(node)) throw Error("it lacks a function that its kind needs");
    NodeInfo info{node.name,
                  text_or_empty(node.help),
                  static_cast<Kind>(node.kind),
                  std::max(node.batch, 1),
                  until_null(node.suffixes),
                  describe({node.inputs, node.input_count}),
                  describe({node.outputs, node.output_count}),
                  {}};
    for (const fovea_param& param : std::span(node.params, node.param_count)) {
      info.params.push_back(
          describe(param, node.param_flags ? node.param_flags[info.params.size()] : 0));
      if (index_of(info.params, param.name) != info.params.size() - 1) {
        throw Error("two parameters are named '", param.name, "'");
      }
    }
    for (const PortInfo& port : info.inputs) {
      if (port.fit_only && info.kind != Kind::estimator) {
        throw Error("only an estimator can have a fit-only port");
      }
    }
    if (info.batch > 1 && info.kind != Kind::transform && info.kind != Kind::estimator) {
      throw Error("only a transform or an estimator can take batches");
    }
    return info;
  } catch (const Error& error) {
    throw Error("the node ", node.name, " is declared wrongly: ", error.what());
  }
}

}  // namespace fovea::host

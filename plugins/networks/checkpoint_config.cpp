#include "networks/checkpoint_config.hpp"

#include <array>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {
namespace {

using Json = nlohmann::json;

/// Calls `apply` with the content of the file `name`, if there is one and it is a JSON object.
template <class Apply>
void apply_config_file(Checkpoint& checkpoint, const char* name, const Apply& apply) {
  const auto parse = [](std::string_view text) { return Json::parse(text, nullptr, true, true); };
  try {
    const auto text = checkpoint.read_config_file(name, parse);
    if (!text) return;
    Json json = parse(*text);
    if (!json.is_object()) return;
    // The libraries write null for a setting that has its default.
    std::erase_if(json.get_ref<Json::object_t&>(),
                  [](const auto& entry) { return entry.second.is_null(); });
    apply(json);
  } catch (const Json::exception& error) {
    throw Error("the checkpoint's ", name, " is invalid: ", error.what());
  }
}

void read_channels(const Json& json, const char* key, std::array<float, 3>& channels) {
  if (!json.contains(key)) return;
  const Json& values = json[key];
  channels = expand_to_channels(
      values.is_array() ? values.get<std::vector<double>>() : std::vector{values.get<double>()},
      key);
}

/// `size` is a side length, [..., height, width], {height, width} or {shortest_edge}.
void read_size(const Json& size, Preprocessing& preprocessing) {
  if (size.is_number()) {
    preprocessing.height = preprocessing.width = size.get<Index>();
  } else if (size.is_array()) {
    size.at(size.size() - 2).get_to(preprocessing.height);
    size.at(size.size() - 1).get_to(preprocessing.width);
  } else if (size.value("height", Json()).is_number()) {
    size.at("height").get_to(preprocessing.height);
    size.at("width").get_to(preprocessing.width);
  } else if (size.value("shortest_edge", Json()).is_number()) {
    read_size(size["shortest_edge"], preprocessing);
  }
}

void apply_model_config(const Json& json, CheckpointConfig& config) {
  if (json.contains("model_type") && json.contains("image_size"))
    read_size(json["image_size"], config.preprocessing);
  if (!json.value("architecture", Json()).is_string()) return;
  json["architecture"].get_to(config.architecture);
  if (json.contains("model_args")) {
    for (const auto& argument : json["model_args"].items())
      config.model_arguments.push_back(argument.key());
  }
  // Before timm 0.8, these keys were at the top level.
  const Json& settings = json.contains("pretrained_cfg") ? json["pretrained_cfg"] : json;
  read_channels(settings, "mean", config.preprocessing.mean);
  read_channels(settings, "std", config.preprocessing.deviation);
  if (settings.contains("input_size")) read_size(settings["input_size"], config.preprocessing);
}

void apply_preprocessor_config(const Json& json, Preprocessing& preprocessing) {
  if (json.contains("crop_size") && json.value("do_center_crop", true))
    read_size(json["crop_size"], preprocessing);
  else if (json.contains("size") && json.value("do_resize", true))
    read_size(json["size"], preprocessing);

  // MobileViT's processor has these keys, and does not normalize.
  preprocessing.is_bgr = json.value("do_flip_channel_order", json.value("do_flip_channels", false));
  read_channels(json, "image_mean", preprocessing.mean);
  read_channels(json, "image_std", preprocessing.deviation);
  if (!json.value("do_normalize", !preprocessing.is_bgr)) {
    preprocessing.mean = {0, 0, 0};
    preprocessing.deviation = {1, 1, 1};
  }
  // The processor maps white to this value before it normalizes.
  const bool rescales = json.value("do_rescale", true);
  const double white = rescales ? 255 * json.value("rescale_factor", 1 / 255.0) : 255;
  // EfficientNet's processor can subtract 1 first, and divide by the deviation twice.
  const double offset = rescales && json.value("rescale_offset", false) ? 1 : 0;
  const bool divides_twice = json.value("include_top", false);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const double deviation = preprocessing.deviation[channel];
    preprocessing.mean[channel] =
        static_cast<float>((preprocessing.mean[channel] + offset) / white);
    preprocessing.deviation[channel] =
        static_cast<float>(deviation * (divides_twice ? deviation : 1) / white);
  }
}

}  // namespace

CheckpointConfig CheckpointConfig::read(Checkpoint& checkpoint) {
  CheckpointConfig config;
  // timm/ARCHITECTURE.TAG, for an offline cache without config.json.
  if (const std::string name = checkpoint.get_pinned_name(); name.starts_with("timm/"))
    config.architecture = name.substr(0, name.find_first_of(".@")).substr(name.find('/') + 1);
  apply_config_file(checkpoint, "config.json",
                    [&](const Json& json) { apply_model_config(json, config); });
  apply_config_file(checkpoint, "preprocessor_config.json", [&](const Json& json) {
    apply_preprocessor_config(json, config.preprocessing);
  });
  config.preprocessing.validate();
  return config;
}

}  // namespace fovea

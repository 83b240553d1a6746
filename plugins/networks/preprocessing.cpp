#include "networks/preprocessing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fovea {

bool Preprocessing::is_in_state(const Value& state) {
  return static_cast<bool>(state.find("input_size"));
}

Preprocessing Preprocessing::from_state(const Value& state) {
  Preprocessing result;
  if (!is_in_state(state)) return result;
  std::ranges::copy(expect(state, "input_mean", {DType::f32}, {3}).values<float>(),
                    result.mean.begin());
  std::ranges::copy(expect(state, "input_deviation", {DType::f32}, {3}).values<float>(),
                    result.deviation.begin());
  const auto size = expect(state, "input_size", {DType::i64}, {2}).values<Index>();
  result.height = size[0];
  result.width = size[1];
  result.is_bgr = state["input_is_bgr"].value<std::uint8_t>() != 0;
  result.validate();
  return result;
}

std::vector<Field> Preprocessing::make_fields() const {
  return {{"input_mean", Tensor::of<float>({mean[0], mean[1], mean[2]})},
          {"input_deviation", Tensor::of<float>({deviation[0], deviation[1], deviation[2]})},
          {"input_size", Tensor::of<Index>({height, width})},
          {"input_is_bgr", Tensor::scalar<std::uint8_t>(is_bgr ? 1 : 0)}};
}

void Preprocessing::validate() const {
  if (std::min(height, width) < 1 || std::max(height, width) > max_side_length) {
    throw Error("the input size is ", width, " x ", height, "; expected sides of 1 to ",
                max_side_length);
  }
  for (std::size_t channel = 0; channel < 3; ++channel) {
    if (!std::isfinite(mean[channel]) || !std::isfinite(deviation[channel]) ||
        deviation[channel] <= 0) {
      throw Error("'mean' is ", mean[channel], " and 'deviation' is ", deviation[channel],
                  "; expected finite values and a deviation above 0");
    }
  }
}

std::array<float, 3> expand_to_channels(const std::vector<double>& values, const char* name) {
  if (values.size() != 1 && values.size() != 3)
    throw Error("'", name, "' has ", values.size(), " values; expected one value or three");
  std::array<float, 3> channels{};
  for (std::size_t channel = 0; channel < 3; ++channel)
    channels[channel] = static_cast<float>(values[channel % values.size()]);
  return channels;
}

}  // namespace fovea

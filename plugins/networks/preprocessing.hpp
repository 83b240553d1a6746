#pragma once

#include <array>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

/// The input that a network was trained on. The defaults are ImageNet's.
struct Preprocessing {
  static constexpr Index max_side_length = 4096;

  /// Whether `state` has the tensors of `make_fields`. Those of Fovea 0.1.0 do not.
  static bool is_in_state(const Value& state);
  /// Returns the defaults if `state` lacks them.
  static Preprocessing from_state(const Value& state);
  std::vector<Field> make_fields() const;

  /// Throws if a value is out of range.
  void validate() const;

  /// The network gets (pixel - mean) / deviation for each of its channels, with pixels from 0 to 1.
  std::array<float, 3> mean{0.485F, 0.456F, 0.406F};
  std::array<float, 3> deviation{0.229F, 0.224F, 0.225F};
  Index height = 224;
  Index width = 224;
  bool is_bgr = false;
};

/// Expands one value to three channels. Throws, naming `name`, unless there are one or three.
std::array<float, 3> expand_to_channels(const std::vector<double>& values, const char* name);

}  // namespace fovea

// Which axis of a layer holds the channels. That need not be the same axis as in the input.
#pragma once

#include <optional>

#include "fovea/tensor.hpp"

namespace fovea {

struct ChannelAxis {
  int index = 0;
  /// Whether a reshape lies in between, which keeps the axis only if it flattens the cells.
  bool is_reshaped = false;
};

/// Follows the channel axis from the input to the first output of a serialized model. Returns
/// nothing if an operator in between can rearrange the axes arbitrarily.
std::optional<ChannelAxis> trace_channel_axis(const Tensor& model, int input_channel_axis);

/// Returns 1 or 3: the channel axis with which the cells of a layer of rank 4 have the aspect ratio
/// of the input. Returns nothing if both fit equally well.
std::optional<int> infer_channel_axis(const Shape& layer, Index input_height, Index input_width);

}  // namespace fovea

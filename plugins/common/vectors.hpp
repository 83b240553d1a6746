// Small operations on rows of numbers.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "fovea/features.hpp"
#include "fovea/rows.hpp"

namespace fovea {

/// The tensor itself if it is f32, or a copy of its u8 elements as f32.
Tensor as_floats(const Tensor& tensor);

/// The same tensor, once it is known to hold no infinity or NaN.
Tensor finite(Tensor tensor);

/// Throws if a value is negative, naming `who` as what needs them not to be.
void require_not_negative(std::span<const float> values, std::string_view who);

/// Throws if there are rows, and they are not as long as those that a node was fitted on.
void require_length(const Tensor& rows, Index length);

/// 0, 1, ... count - 1
std::vector<Index> all_rows(Index count);

/// Joins the rows of all parts end to end.
Vectors concatenate(const std::vector<Vectors>& parts);

/// The rows of each part in turn. Those that have any agree in their other axes and element type.
Tensor joined_rows(std::span<const Tensor> parts);

/// A copy of `count` columns.
Tensor columns_of(Matrix<const float> rows, Index first, Index count);

/// These leave a vector of zeros as it is.
void normalise_l1(std::span<float> vector);
void normalise_l2(std::span<float> vector);

/// The square roots of each u8 or f32 row's shares of its sum, with their signs.
Tensor unit_roots(const Tensor& rows);

}  // namespace fovea

#include "common/vectors.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/exponential.hpp"
#include "common/products.hpp"

namespace fovea {
namespace {

void divide(std::span<float> vector, float norm) {
  if (norm < FLT_MIN) return;
  const float factor = 1 / norm;
  for (float& value : vector) value *= factor;
}

}  // namespace

Tensor as_floats(const Tensor& tensor) {
  if (tensor.dtype() == DType::f32) return tensor;
  Array<float> floats(tensor.shape());
  std::copy_n(tensor.values<std::uint8_t>().data(), tensor.size(), floats.data());
  return std::move(floats).freeze();
}

Tensor finite(Tensor tensor) {
  if (tensor.dtype() == DType::f32 && !all_finite(tensor.values<float>()))
    throw Error("it got a value that is not finite");
  return tensor;
}

void require_not_negative(std::span<const float> values, std::string_view who) {
  int negatives = 0;
  for (const float value : values) negatives |= static_cast<int>(value < 0);
  if (negatives != 0) throw Error(who, " is for histograms, and a value is negative");
}

void require_length(const Tensor& rows, Index length) {
  if (rows.rows() > 0 && rows.cols() != length)
    throw Error("it got ", rows.cols(), " values in a row, and was fitted on ", length);
}

std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Vectors concatenate(const std::vector<Vectors>& parts) {
  if (parts.size() == 1) return parts[0];
  const Index rows = parts.at(0).rows.rows();
  Index length = 0;
  for (const Vectors& part : parts) {
    if (part.rows.rows() != rows)
      throw Error("its inputs have ", rows, " and ", part.rows.rows(), " rows");
    length += part.rows.cols();
  }
  Array<float> joined({rows, length});
  float* out = joined.data();
  for (Index row = 0; row < rows; ++row) {
    for (const Vectors& part : parts)
      out = std::copy_n(part.matrix().row(row).begin(), part.rows.cols(), out);
  }
  return {std::move(joined).freeze(), parts[0].regions};
}

Tensor joined_rows(std::span<const Tensor> parts) {
  if (parts.empty()) return {};
  const Tensor* model = &parts.back();
  Index rows = 0;
  for (const Tensor& part : parts) {
    if (part.rows() > 0) model = &part;
    rows += part.rows();
  }
  if (rows == model->rows()) return *model;
  Array<std::uint8_t> all({rows, model->row_bytes()});
  std::uint8_t* out = all.data();
  for (const Tensor& part : parts) {
    if (part.rows() > 0 && part.row_bytes() != model->row_bytes())
      throw Error("rows differ in length");
    out = std::copy(part.bytes().begin(), part.bytes().end(), out);
  }
  const Tensor bytes = std::move(all).freeze();
  return {model->dtype(), model->shape().with_rows(rows), bytes.bytes().data(), bytes.owner()};
}

Tensor columns_of(Matrix<const float> rows, Index first, Index count) {
  Array<float> part({rows.rows, count});
  for (Index row = 0; row < rows.rows; ++row)
    std::copy_n(rows.row(row).begin() + first, count, part.matrix().row(row).begin());
  return std::move(part).freeze();
}

void normalise_l1(std::span<float> vector) {
  divide(vector, std::transform_reduce(vector.begin(), vector.end(), 0.0F, std::plus(),
                                       [](float value) { return std::abs(value); }));
}

void normalise_l2(std::span<float> vector) {
  divide(vector, std::sqrt(dot(vector, vector)));
}

Tensor unit_roots(const Tensor& rows) {
  Array<float> roots(rows.shape());
  for (Index row = 0; row < rows.rows(); ++row) {
    const std::span<float> out = roots.matrix().row(row);
    if (rows.dtype() == DType::u8)
      std::copy_n(rows.matrix<std::uint8_t>().row(row).begin(), out.size(), out.begin());
    else
      std::copy_n(rows.matrix<float>().row(row).begin(), out.size(), out.begin());
    signed_power(out, 0.5);
    normalise_l2(out);
  }
  return std::move(roots).freeze();
}

}  // namespace fovea

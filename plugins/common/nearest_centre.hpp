#pragma once

#include <cstdint>
#include <span>

#include "fovea/tensor.hpp"

namespace fovea {

/// Finds, by exhaustive search, the centre at the least Euclidean distance from each point; the
/// first of equals. With u8 elements the arithmetic is exact, so all processors agree.
class NearestCentre {
 public:
  /// Longer u8 points would overflow the sums of `assign`.
  static constexpr Index longest_bytes = 8192;

  /// u8 centres that are all multiples of this are searched nearly twice as fast on x86 without
  /// VNNI.
  static constexpr int coarse_step = 4;

  NearestCentre() = default;
  /// `centres` is u8 or f32, with at least one row and one column.
  explicit NearestCentre(const Tensor& centres);

  /// `points` has the centres' element type and length.
  void assign(const Tensor& points, std::span<int> nearest) const;
  /// The same for these rows alone. The rest of `nearest` is left as it is.
  void assign(const Tensor& points, std::span<const Index> rows, std::span<int> nearest) const;

  /// For u8 centres of any length, provided that each result fits. `out` is points x centres.
  void squared_distances(Matrix<const std::uint8_t> points, Matrix<int> out) const;

  /// Centres laid out for the processor's vectors, and their squared lengths.
  struct Packed {
    Tensor elements;
    Tensor norms;
    Tensor coarse_elements{};  ///< absent where they would be no faster
    Index coarse_limit = 0;    ///< they serve points whose squared length is at most this
  };

 private:
  DType dtype_ = DType::u8;
  Index length_ = 0;
  Packed packed_;
};

}  // namespace fovea

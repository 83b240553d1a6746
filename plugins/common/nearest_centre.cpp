// |x - c|^2 is least where 2 x.c - |c|^2 is greatest.
#include "common/nearest_centre.hpp"

#include <hwy/cache_control.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "common/vectors.hpp"

#define HWY_TARGET_INCLUDE "common/nearest_centre.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "common/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace {

struct ByteArithmetic {
  using Element = std::uint8_t;
  using Sum = std::int32_t;
  using V = hn::Vec<Ints>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  using Operand = std::uint8_t;
  static constexpr int shift = 128;
  // The instruction wants signed centres. Shifting all of them by 128 keeps their order.
  static Operand centre_operand(Element value) { return value ^ 0x80; }
  static V multiply_add(V point, V centres, V sum) {
    // Highway 1.0.3 requires AVX-512 VNNI of this target, but does not enable its intrinsic.
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(point.raw), "v"(centres.raw));
    return sum;
  }
#elif HWY_TARGET == HWY_SCALAR
  using Operand = std::int32_t;
  static constexpr int shift = 0;
  static Operand centre_operand(Element value) { return value; }
  static V multiply_add(V point, V centres, V sum) { return point * centres + sum; }
#else
  using Operand = std::int16_t;
  static constexpr int shift = 0;
  static Operand centre_operand(Element value) { return value; }
  static V multiply_add(V point, V centres, V sum) {
    const hn::Repartition<Operand, Ints> d16;
    V odd = hn::Zero(Ints());
    const V even = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(d16, point),
                                                 hn::BitCast(d16, centres), hn::Zero(Ints()), odd);
    return sum + hn::RearrangeToOddPlusEven(even, odd);
  }
#endif
  static V doubled(V sum) { return sum + sum; }
};

#undef FOVEA_COARSE_BYTES
#if HWY_ARCH_X86 && (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3)
#define FOVEA_COARSE_BYTES
/// Twice the products in an instruction, with sums of 16 bits. Quarters of centres are below 64, so
/// no pair of products saturates; a point's whole sum must stay below 2^16.
struct CoarseByteArithmetic {
  using Element = std::uint8_t;
  using Operand = std::uint8_t;
  using Sum = std::int32_t;
  using V = hn::Vec<Ints>;
  static Operand centre_operand(Element value) { return value / NearestCentre::coarse_step; }
  static V multiply_add(V point, V centres, V sum) {
    // Highway 1.0.3 does not have this instruction.
    V pairs;
    asm("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0"
        : "+v"(sum.raw), "=&v"(pairs.raw)
        : "v"(point.raw), "v"(centres.raw));
    return sum;
  }
  static V doubled(V sum) {
    const hn::RebindToUnsigned<Ints> d;
    const auto halves = hn::BitCast(d, sum);
    const auto whole = hn::ShiftRight<16>(halves + hn::ShiftLeft<16>(halves));
    static_assert(2 * NearestCentre::coarse_step == 1 << 3);
    return hn::BitCast(Ints(), hn::ShiftLeft<3>(whole));
  }
};
#endif

template <class Arithmetic>
struct Search {
  using Element = typename Arithmetic::Element;
  using Operand = typename Arithmetic::Operand;
  using Sum = typename Arithmetic::Sum;
  using Sums = hn::Rebind<Sum, Ints>;
  template <class V>
  using PerPoint = std::array<V, tile_points>;
  static constexpr Index group = 4 / sizeof(Operand);

  static Index groups_in(Index length) { return (length + group - 1) / group; }

  static Sum pack_group(const std::array<Operand, group>& operands) {
    Sum packed = 0;
    std::memcpy(&packed, operands.data(), sizeof packed);
    return packed;
  }

  /// Fills the last tile with copies of the last centre, which lose every tie.
  static NearestCentre::Packed pack(Matrix<const Element> centres) {
    const Index tiles = (centres.rows + tile_centres - 1) / tile_centres;
    const Index groups = groups_in(centres.cols);
    Array<Sum> elements({tiles, groups, tile_centres});
    Array<Sum> norms({tiles * tile_centres}, 0);
    for (Index c = 0; c < tiles * tile_centres; ++c) {
      const auto centre = centres.row(std::min(c, centres.rows - 1));
      std::conditional_t<std::is_integral_v<Sum>, Index, Sum> norm = 0;
      for (const Element value : centre) norm += value * value;
      norms[c] = static_cast<Sum>(norm);
      for (Index g = 0; g < groups; ++g) {
        std::array<Operand, group> operands{};
        for (Index i = 0; i < std::min(group, centres.cols - g * group); ++i) {
          operands[i] = Arithmetic::centre_operand(centre[g * group + i]);
        }
        elements[(c / tile_centres * groups + g) * tile_centres + c % tile_centres] =
            pack_group(operands);
      }
    }
    return {std::move(elements).freeze(), std::move(norms).freeze()};
  }

  /// Compares a tile of points with a tile of centres, and updates the best so far in each lane.
  static HWY_INLINE void compare(const Operand* points, const Sum* centres, const Sum* norms,
                                 Index groups, int first_id, PerPoint<hn::Vec<Sums>>& best,
                                 PerPoint<hn::Vec<Ints>>& best_id) {
    const Sums d;
    const auto sums = multiply_tile<Arithmetic>(points, groups, 1, tile_points, centres, groups);
    HWY_UNROLL(8)
    for (int p = 0; p < tile_points; ++p) {
      HWY_UNROLL(3)
      for (int v = 0; v < tile_vectors; ++v) {
        const auto score = Arithmetic::doubled(sums[p][v]) - hn::Load(d, norms + v * lanes);
        const auto better = hn::RebindMask(Ints(), score > best[p]);
        best_id[p] = hn::IfThenElse(better, hn::Set(Ints(), first_id + v * static_cast<int>(lanes)),
                                    best_id[p]);
        best[p] = hn::Max(best[p], score);
      }
    }
  }

  static int winner(hn::Vec<Sums> best, hn::Vec<Ints> first_ids) {
    const Ints d;
    const auto is_best = hn::RebindMask(d, best == hn::MaxOfLanes(Sums(), best));
    const auto ids = hn::IfThenElse(is_best, first_ids + hn::Iota(d, 0), hn::Set(d, INT32_MAX));
    const int id = hn::GetLane(hn::MinOfLanes(d, ids));
    return id == INT32_MAX ? 0 : id;  // nothing equals NaN
  }

  /// `visit(row)` is called while the row is in cache.
  template <class Visit = std::identity>
  static void assign(const Tensor& elements, const Tensor& all_norms, Matrix<const Element> points,
                     std::span<const Index> rows, int* nearest, const Visit& visit = {}) {
    const Index groups = groups_in(points.cols);
    const Matrix<const Sum> tiles = elements.matrix<Sum>();
    const Sum* norms = all_norms.values<Sum>().data();
    Array<Operand> copies({tile_points, groups * group}, 0);
    for (Index first = 0; first < std::ssize(rows); first += tile_points) {
      const Index count = std::min<Index>(tile_points, std::ssize(rows) - first);
      for (Index p = 0; p < count; ++p) {
        std::copy_n(&points(rows[first + p], 0), points.cols, &copies[p * groups * group]);
        static_cast<void>(visit(rows[first + p]));
        const auto next = points.row(rows[std::min(first + p + tile_points, std::ssize(rows) - 1)]);
        hwy::Prefetch(&next.front());
        hwy::Prefetch(&next.back());
      }
      PerPoint<hn::Vec<Sums>> best;
      PerPoint<hn::Vec<Ints>> best_id;
      best.fill(hn::Set(Sums(), std::numeric_limits<Sum>::lowest()));
      best_id.fill(hn::Zero(Ints()));
      for (Index t = 0; t < tiles.rows; ++t) {
        compare(copies.data(), &tiles(t, 0), norms + t * tile_centres, groups,
                static_cast<int>(t * tile_centres), best, best_id);
      }
      for (Index p = 0; p < count; ++p) nearest[rows[first + p]] = winner(best[p], best_id[p]);
    }
  }
};

/// The sums may wrap around, and are right again once the distance is whole.
void byte_distances(const NearestCentre::Packed& packed, Matrix<const std::uint8_t> points,
                    Matrix<int> out) {
  using Bytes = Search<ByteArithmetic>;
  const Ints d;
  const Index groups = Bytes::groups_in(points.cols);
  Array<Bytes::Operand> copies({points.rows, groups * Bytes::group}, 0);
  std::vector<unsigned> own_terms(points.rows);
  for (Index p = 0; p < points.rows; ++p) {
    std::copy_n(&points(p, 0), points.cols, &copies.matrix()(p, 0));
    own_terms[p] = std::accumulate(
        &points(p, 0), &points(p, 0) + points.cols, 0U,
        [](unsigned sum, int value) { return sum + value * (value - 2 * ByteArithmetic::shift); });
  }
  const Matrix<const int> tiles = packed.elements.matrix<int>();
  for (Index t = 0; t < tiles.rows; ++t) {
    const int* norms = &packed.norms.values<int>()[t * tile_centres];
    for (Index first = 0; first < points.rows; first += tile_points) {
      const Index count = std::min<Index>(tile_points, points.rows - first);
      const auto sums = multiply_tile<ByteArithmetic>(&copies.matrix()(first, 0), groups, 1, count,
                                                      &tiles(t, 0), groups);
      for (Index p = 0; p < count; ++p) {
        std::array<int, tile_centres> row{};
        const auto own = hn::Set(d, static_cast<int>(own_terms[first + p]));
        for (int v = 0; v < tile_vectors; ++v)
          hn::StoreU(own + hn::Load(d, norms + v * lanes) - sums[p][v] - sums[p][v], d,
                     &row[v * lanes]);
        std::copy_n(row.begin(), std::min(tile_centres, out.cols - t * tile_centres),
                    &out(first + p, t * tile_centres));
      }
    }
  }
}

NearestCentre::Packed pack_centres(const Tensor& centres) {
  if (centres.dtype() != DType::u8) return Search<FloatArithmetic>::pack(centres.matrix<float>());
  NearestCentre::Packed packed = Search<ByteArithmetic>::pack(centres.matrix<std::uint8_t>());
#ifdef FOVEA_COARSE_BYTES
  constexpr Index step = NearestCentre::coarse_step;
  const auto values = centres.values<std::uint8_t>();
  if (centres.cols() <= NearestCentre::longest_bytes &&
      std::all_of(values.begin(), values.end(), [](int value) { return value % step == 0; })) {
    packed.coarse_elements =
        Search<CoarseByteArithmetic>::pack(centres.matrix<std::uint8_t>()).elements;
    // A product is at most that of the two lengths.
    const auto norms = packed.norms.values<int>();
    packed.coarse_limit = (step * UINT16_MAX) * (step * UINT16_MAX) /
                          std::max(1, *std::max_element(norms.begin(), norms.end()));
  }
#endif
  return packed;
}

void assign_points(const NearestCentre::Packed& packed, const Tensor& points,
                   std::span<const Index> rows, int* nearest) {
  if (points.dtype() != DType::u8)
    return Search<FloatArithmetic>::assign(packed.elements, packed.norms, points.matrix<float>(),
                                           rows, nearest);
  const auto bytes = points.matrix<std::uint8_t>();
#ifdef FOVEA_COARSE_BYTES
  std::vector<Index> too_long;
  if (packed.coarse_elements) {
    Search<CoarseByteArithmetic>::assign(packed.coarse_elements, packed.norms, bytes, rows, nearest,
                                         [&](Index row) {
                                           int squares = 0;
                                           for (const std::int16_t value : bytes.row(row))
                                             squares += value * value;
                                           if (squares > packed.coarse_limit)
                                             too_long.push_back(row);
                                         });
    rows = too_long;
  }
#endif
  Search<ByteArithmetic>::assign(packed.elements, packed.norms, bytes, rows, nearest);
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(byte_distances);
HWY_EXPORT(pack_centres);
HWY_EXPORT(assign_points);

NearestCentre::NearestCentre(const Tensor& centres)
    : dtype_(centres.dtype()), length_(centres.cols()) {
  if (centres.size() == 0) throw Error("there are no centres to search");

  packed_ = HWY_DYNAMIC_DISPATCH(pack_centres)(centres);
}

void NearestCentre::assign(const Tensor& points, std::span<int> nearest) const {
  assign(points, all_rows(points.rows()), nearest);
}

void NearestCentre::assign(const Tensor& points, std::span<const Index> rows,
                           std::span<int> nearest) const {
  if (rows.empty()) return;
  if (points.dtype() != dtype_ || points.cols() != length_) {
    throw Error("the descriptors have ", points.cols(), " ", name_of(points.dtype()),
                " values each, and the codebook was fitted on ", length_, " ", name_of(dtype_));
  }
  if (dtype_ == DType::u8 && length_ > longest_bytes) {
    throw Error("byte descriptors may have ", longest_bytes, " elements, not ", length_);
  }
  HWY_DYNAMIC_DISPATCH(assign_points)(packed_, points, rows, nearest.data());
}

void NearestCentre::squared_distances(Matrix<const std::uint8_t> points, Matrix<int> out) const {
  HWY_DYNAMIC_DISPATCH(byte_distances)(packed_, points, out);
}

}  // namespace fovea
#endif

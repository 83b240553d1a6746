// The inner loop of products with packed centres. Each lane of a vector holds one centre, and each
// step broadcasts one 32-bit group of a point's elements against a few such vectors.
#include <algorithm>
#include <array>
#include <cstdint>

#if defined(FOVEA_TILE_INL) == defined(HWY_TARGET_TOGGLE)  // once for each of Highway's targets
#ifdef FOVEA_TILE_INL
#undef FOVEA_TILE_INL
#else
#define FOVEA_TILE_INL
#endif

#include <hwy/highway.h>
#include <cstring>

#include "fovea/tensor.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::ScalableTag<std::int32_t>;
constexpr Index lanes = hn::MaxLanes(Ints());
constexpr int tile_points = lanes == 16 ? 8 : 4;
constexpr int tile_vectors = lanes == 16 ? 3 : 2;
constexpr Index tile_centres = tile_vectors * lanes;

struct FloatArithmetic {
  using Element = float;
  using Operand = float;
  using Sum = float;
  static Operand centre_operand(Element value) { return value; }
  template <class V>
  static V multiply_add(V point, V centres, V sum) {
    return hn::MulAdd(point, centres, sum);
  }
  template <class V>
  static V doubled(V sum) {
    return sum + sum;
  }
};

/// The products of `count` points, the last repeated to fill the tile, with `vectors` vectors of
/// centres. Both steps count groups.
template <class Arithmetic, int vectors = tile_vectors>
HWY_INLINE auto multiply_tile(const void* points, Index point_step, Index group_step, Index count,
                              const typename Arithmetic::Sum* centres, Index groups) {
  using Sum = typename Arithmetic::Sum;
  const hn::Rebind<Sum, Ints> d;
  std::array<const char*, tile_points> starts{};
  for (Index p = 0; p < tile_points; ++p)
    starts[p] =
        static_cast<const char*>(points) + std::min(p, count - 1) * point_step * sizeof(Sum);
  using Tile = std::array<std::array<hn::Vec<decltype(d)>, vectors>, tile_points>;
  Tile sums;
  HWY_UNROLL(24)
  for (int i = 0; i < tile_points * vectors; ++i) sums[i / vectors][i % vectors] = hn::Zero(d);
  for (Index g = 0; g < groups; ++g, centres += vectors * lanes) {
    HWY_UNROLL(8)
    for (int p = 0; p < tile_points; ++p) {
      Sum packed = 0;
      std::memcpy(&packed, starts[p] + g * group_step * sizeof(Sum), sizeof packed);
      const auto point = hn::Set(d, packed);
      HWY_UNROLL(3)
      for (int v = 0; v < vectors; ++v)
        sums[p][v] = Arithmetic::multiply_add(point, hn::Load(d, centres + v * lanes), sums[p][v]);
    }
  }
  // If `sums` itself is returned, GCC keeps it in memory and stores it at every step.
  Tile result;
  HWY_UNROLL(24)
  for (int i = 0; i < tile_points * vectors; ++i)
    result[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
  return result;
}

}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

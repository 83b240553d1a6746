#include "common/distance_transform.hpp"

#define HWY_TARGET_INCLUDE "common/distance_transform.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

/// Each of `size` values becomes the best of those that follow it at intervals of `step`.
void transform_along(float* values, Index size, Index step, Matrix<const float> gains) {
  const hn::CappedTag<float, maps_at_once> d;
  for (Index first = 0; first < gains.cols; first += hn::MaxLanes(d)) {
    std::array<hn::Vec<decltype(d)>, part_moves> own{};
    for (Index move = 0; move < part_moves; ++move) own[move] = hn::LoadU(d, &gains(move, first));
    for (Index i = first; i < size; i += gains.cols) {
      auto best = hn::LoadU(d, values + i) + own[0];
      HWY_UNROLL(8)
      for (Index move = 1; move < part_moves; ++move)
        best = hn::Max(best, hn::LoadU(d, values + i + move * step) + own[move]);
      hn::StoreU(best, d, values + i);
    }
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(transform_along);

void distance_transform(Matrix<float> maps, Matrix<const float> gains) {
  const auto along = HWY_DYNAMIC_DISPATCH(transform_along);
  const Index kept = maps.cols - 2 * part_reach * gains.cols;
  for (Index y = 0; y < maps.rows; ++y) {
    along(&maps(y, 0), kept, gains.cols, gains.slice(0, part_moves));
    if (y >= 2 * part_reach)
      along(&maps(y - 2 * part_reach, 0), kept, maps.cols, gains.slice(part_moves, part_moves));
  }
}

}  // namespace fovea
#endif

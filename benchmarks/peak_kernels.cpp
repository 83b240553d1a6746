// The hottest kernels beside loops that do as much arithmetic in registers, and nothing else.
#include <string>
#include <vector>

#include "cases.hpp"
#include "common/dense_sift.hpp"
#include "common/kmeans.hpp"
#include "common/nearest_centre.hpp"
#include "common/products.hpp"

namespace fovea {

#ifdef __x86_64__
namespace {

/// Enough independent sums to hide the latency of each instruction.
#define ON_12_SUMS(instructions) \
  asm volatile(".irp sum, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" instructions "\n.endr" ::: SUMS)
#define SUMS                                                                               \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
      "xmm11", "xmm12"

/// Without VNNI, the fastest product of bytes has sums of 16 bits.
Index multiply_add(bool bytes, Index operations) {
  const bool wide = __builtin_cpu_supports("avx512vnni");
  asm volatile("vzeroall" ::: SUMS, "xmm13", "xmm14", "xmm15");
  for (Index left = operations; left > 0 && wide && bytes; left -= 12 * 64)
    ON_12_SUMS("vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum");
  for (Index left = operations; left > 0 && wide && !bytes; left -= 12 * 16)
    ON_12_SUMS("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\sum");
  for (Index left = operations; left > 0 && !wide && bytes; left -= 12 * 32)
    ON_12_SUMS("vpmaddubsw %%ymm14, %%ymm15, %%ymm12; vpaddw %%ymm12, %%ymm\\sum, %%ymm\\sum");
  for (Index left = operations; left > 0 && !wide && !bytes; left -= 12 * 8)
    ON_12_SUMS("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\sum");
  asm volatile("vzeroupper");
  return operations;
}

template <class Work>
void add_peak(const std::string& name, bool bytes, Index operations, const Work& work) {
  add(name + "/Fovea", std::vector{0}, [=](int) { return work(); });
  add(name + "/peak", std::vector{0}, [=](int) { return multiply_add(bytes, operations); });
}

/// For each pixel and scale: the blur's two passes, 24 for the gradient and its angle, and 5 and 7
/// for each of 8 orientations to bin it down and across. Then 8 for each value of a descriptor.
Index sift_operations(const Image& image, Index descriptors) {
  Index per_pixel = 0;
  for (const int size : DenseSiftOptions().bin_sizes)
    per_pixel += 2 * (cvRound(8.0 * size / 6 + 1) | 1) + 24 + 8 * (5 + 7);
  return per_pixel * image.width() * image.height() + 8 * 128 * descriptors;
}

}  // namespace

void add_peak_cases(const Images& photos) {
  if (!__builtin_cpu_supports("avx2")) return;
  const Image photo = resized(photos, {300, 200}, 1)[0];
  const Tensor points = dense_sift(photo, {}).descriptors;
  add_peak("peak of dense SIFT", false, sift_operations(photo, points.rows()),
           [=] { return dense_sift(photo, {}); });

  // As long as the two steps of a search by shortlists are, and as a full search.
  for (const Index words : {96, 600}) {
    const NearestCentre search(kmeans(points, {words, 3}).centres);
    add_peak(message("peak of the nearest of ", words, " words"), true, points.size() * words, [=] {
      std::vector<int> nearest(points.rows());
      search.assign(points, nearest);
      return nearest;
    });
  }

  constexpr Index rows = 216;
  const Tensor vectors = Array<float>({rows, 36'000}, 1).freeze();
  add_peak("peak of the SVM's products", false, rows * vectors.size(), [=] {
    Array<float> out({rows, rows});
    dot_products(vectors.matrix<float>(), vectors.matrix<float>(), out.matrix());
    return out[0];
  });
}
#else
void add_peak_cases(const Images& /*photos*/) {}
#endif

}  // namespace fovea

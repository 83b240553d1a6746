// Fovea's kernels beside their C and C++ peers, on one thread. Benchmarks are named "case/who".
// Usage: kernels [--benchmark_...] [avx2] IMAGE...
#include <cblas.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/objdetect.hpp>
#include <string>
#include <utility>
#include <vector>

#include "cases.hpp"
#include "common/dense_sift.hpp"
#include "common/hog_cells.hpp"
#include "common/kernel_map.hpp"
#include "common/products.hpp"
#include "dlib_peer.hpp"
#include "fovea/random.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

/// Over all descriptors, with VLFeat's flat patches cleared as PHOW does.
double mean_cosine_with_vlfeat(const Images& images) {
  const DenseSiftOptions options;
  double sum = 0;
  double count = 0;
  for (const Image& image : images) {
    const Tensor ours = dense_sift(image, options).descriptors;
    const std::uint8_t* next = ours.values<std::uint8_t>().data();
    for (const int size : options.bin_sizes) {
      const auto filter = vlfeat::dense_sift(vlfeat::smoothed(image.grey(), size), options.step,
                                             size, options.bin_sizes.back());
      for (int i = 0; i < filter->numFrames; ++i, ++count, next += 128) {
        float* theirs = filter->descrs + 128 * i;
        if (filter->frames[i].norm < options.min_contrast) std::fill_n(theirs, 128, 0);
        sum += vlfeat::cosine(next, theirs, 128);
      }
    }
  }
  return sum / count;
}

/// Fovea's time includes turning to grey and smoothing; VLFeat's does not.
void add_dense_sift(const std::string& name, const Images& images) {
  const DenseSiftOptions options;
  add(name + "/Fovea", images, [=](const Image& image) { return dense_sift(image, options); });
  std::vector<std::vector<cv::Mat>> scales;
  for (const Image& image : images) {
    scales.emplace_back();
    for (const int size : options.bin_sizes)
      scales.back().push_back(vlfeat::smoothed(image.grey(), size));
  }
  add(name + "/VLFeat", scales, [=](const std::vector<cv::Mat>& smooth) {
    int count = 0;
    for (std::size_t i = 0; i < smooth.size(); ++i) {
      count += vlfeat::dense_sift(smooth[i], options.step, options.bin_sizes[i],
                                  options.bin_sizes.back())
                   ->numFrames;
    }
    return count;
  });
}

void add_hog(const std::string& name, const Images& images) {
  add(name + "/Fovea", images, [](const Image& image) { return hog_cells(image, 8); });
  add(name + "/dlib", images, [](const Image& image) {
    return dlib_hog(image.pixels.values<std::uint8_t>().data(), image.height(), image.width(), 8);
  });
  add(name + "/OpenCV", images, [](const Image& image) {
    const cv::Mat pixels = as_mat(image.pixels);
    std::vector<float> values;
    cv::HOGDescriptor(pixels.size() / 8 * 8, {16, 16}, {8, 8}, {8, 8}, 9).compute(pixels, values);
    return values;
  });
  std::vector<std::pair<Image, std::vector<float>>> planar;
  for (const Image& image : images) planar.emplace_back(image, vlfeat::planes_of(image));
  add(name + "/VLFeat", planar,
      [](const auto& input) { return vlfeat::hog(input.second, input.first, 8); });
}

/// Half of the values are zero, as in a spatial pyramid.
std::vector<float> sparse_values(Index count) {
  Random random(count);
  std::vector<float> values(count);
  for (float& value : values)
    value = static_cast<float>(std::max<Index>(0, random.below(40) - 20)) / 26000;
  return values;
}

void add_kernel_map() {
  const std::vector histograms{sparse_values(12'000), sparse_values(12'001)};
  add("kernel map, 12000 values/Fovea", histograms,
      [map = KernelMap(AdditiveKernel::chi2, 1, 0.5)](const std::vector<float>& values) {
        std::vector<float> features(3 * values.size());
        map.apply(values, features.data());
        return features;
      });
  const auto theirs = std::make_shared<vlfeat::KernelMap>(VlHomogeneousKernelChi2, 1, 0.5);
  add("kernel map, 12000 values/VLFeat", histograms,
      [=](const std::vector<float>& values) { return theirs->apply(values); });
}

void add_products(int rows, int length) {
  const std::string name = message("matrix product, ", rows, " x ", rows, " x ", length);
  const std::vector<std::vector<float>> inputs{sparse_values(2 * rows * length)};
  add(name + "/Fovea", inputs, [=](const std::vector<float>& values) {
    Array<float> out({rows, rows});
    dot_products({values.data(), rows, length}, {&values[rows * length], rows, length},
                 out.matrix());
    return out[0];
  });
  add(name + "/OpenBLAS", inputs, [=](const std::vector<float>& values) {
    Array<float> out({rows, rows});
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, rows, length, 1, values.data(),
                length, &values[rows * length], length, 0, out.data(), rows);
    return out[0];
  });
}

}  // namespace
}  // namespace fovea

int main(int argc, char** argv) try {
  using namespace fovea;
  benchmark::Initialize(&argc, argv);
  cv::setNumThreads(1);
  openblas_set_num_threads(1);
  Images photos;
  for (const std::string argument : std::span(argv + 1, argc - 1)) {
    if (argument == "avx2")
      hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
    else
      photos.push_back(Image::original(as_tensor(cv::imread(argument))));
  }
  benchmark::AddCustomContext("dense SIFT, photos",
                              "mean cosine " + std::to_string(mean_cosine_with_vlfeat(photos)));
  for (const auto& [size, images] :
       {std::pair{"64 x 64", resized(photos, {64, 64}, 20)}, std::pair{"photos", photos},
        std::pair{"2000 x 1500", resized(photos, {2000, 1500}, 1)}}) {
    add_dense_sift(message("dense SIFT, ", size), images);
    add_hog(message("HOG, ", size), images);
  }
  add_detection_cases(photos);
  add_encoding_cases(photos);
  add_peak_cases(photos);
  add_kernel_map();
  add_products(216, 36'000);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

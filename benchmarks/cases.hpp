#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <opencv2/imgproc.hpp>
#include <span>
#include <string>
#include <vector>

#include "fovea/opencv.hpp"

namespace fovea {

using Images = std::vector<Image>;

/// Times `work` on each input in turn; cpp_kernels.py divides by the counter "items".
template <class Input, class Work>
void add(const std::string& name, const std::vector<Input>& inputs, const Work& work) {
  benchmark::RegisterBenchmark(name.c_str(), [inputs, work](benchmark::State& state) {
    while (state.KeepRunning()) {
      for (const Input& input : inputs) benchmark::DoNotOptimize(work(input));
    }
    state.counters["items"] = static_cast<double>(inputs.size());
  });
}

inline Images resized(const Images& images, cv::Size size, std::size_t count) {
  Images all;
  for (const Image& image : std::span(images).first(std::min(count, images.size()))) {
    cv::Mat pixels;
    cv::resize(as_mat(image.pixels), pixels, size, 0, 0, cv::INTER_CUBIC);
    all.push_back(Image::original(as_tensor(pixels)));
  }
  return all;
}

void add_detection_cases(const Images& photos);
void add_encoding_cases(const Images& photos);
void add_peak_cases(const Images& photos);

}  // namespace fovea

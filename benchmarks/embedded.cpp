// Prints the seconds that fovea::Model takes for an image. Usage: embedded MODEL IMAGE...
#include <chrono>
#include <cstdio>
#include <exception>
#include <opencv2/imgcodecs.hpp>
#include <span>
#include <vector>

#include "fovea/model.hpp"

int main(int argc, char** argv) try {
  const fovea::Model model = fovea::Model::load(argv[1], {.threads = 1});
  std::vector<cv::Mat> images;
  for (const char* file : std::span(argv + 2, argc - 2)) images.push_back(cv::imread(file));
  model.predict(images.at(0));  // the first call also pays for memory and for binding symbols
  const auto start = std::chrono::steady_clock::now();
  for (const cv::Mat& image : images) model.predict(image);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%g\n", elapsed.count() / static_cast<double>(images.size()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

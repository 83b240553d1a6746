#include "support/support.hpp"

#include <hwy/targets.h>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <opencv2/imgproc.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "fovea/opencv.hpp"

namespace fovea {

std::string plugin(const std::string& name) {
  return message(BUNDLED_PLUGINS, "/", name, ".so");
}

fs::path test_plugin_folder() {
  return TEST_PLUGINS;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

Tensor random_floats(const Shape& shape, Random& random) {
  Array<float> array(shape);
  for (float& value : array.values()) value = static_cast<float>(2 * random.uniform() - 1);
  return std::move(array).freeze();
}

Tensor random_bytes(const Shape& shape, Random& random) {
  Array<std::uint8_t> array(shape);
  for (std::uint8_t& value : array.values()) value = random.below(256);
  return std::move(array).freeze();
}

Image synthetic_image(Index width, Index height, Index channels, std::uint64_t seed) {
  cv::RNG random(seed + 1);
  cv::Mat pixels(static_cast<int>(height), static_cast<int>(width),
                 CV_8UC(static_cast<int>(channels)));
  random.fill(pixels, cv::RNG::UNIFORM, 100, 140);
  for (int shape = 0; shape < 30; ++shape) {
    // One draw per statement, since compilers evaluate arguments in different orders.
    cv::Point center;
    center.y = random.uniform(0, pixels.rows);
    center.x = random.uniform(0, pixels.cols);
    cv::Scalar color;
    for (int channel = 2; channel >= 0; --channel) color[channel] = random.uniform(0, 256);
    const int angle = random.uniform(0, 180);
    const cv::Size axes{random.uniform(1, 25), random.uniform(1, 12)};
    cv::ellipse(pixels, center, axes, angle, 0, 360, color, cv::FILLED, cv::LINE_AA);
  }
  pixels(cv::Rect(0, 0, pixels.cols / 3, pixels.rows / 3)) = cv::Scalar::all(200);
  return Image::original(as_tensor(pixels));
}

void on_every_simd_target(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "fovea-test-XXXXXX";
  path_ = mkdtemp(pattern.data());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

}  // namespace fovea

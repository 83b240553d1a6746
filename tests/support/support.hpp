#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/random.hpp"
#include "fovea/testing.hpp"

namespace fovea {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FloatNear;
using testing::Harness;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pointwise;

/// The file of a bundled plugin.
std::string plugin(const std::string& name);
/// The folder of the plugin with the nodes in test_nodes.cpp.
fs::path test_plugin_folder();

/// The message of the exception that `work` throws; a failure of the test if it throws none.
std::string error_of(const std::function<void()>& work);

template <class T = float>
std::vector<T> elements(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

/// Uniform values: from -1 to 1 for f32, and over the whole range for u8.
Tensor random_floats(const Shape& shape, Random& random);
Tensor random_bytes(const Shape& shape, Random& random);

/// An 8-bit picture of overlapping shapes with a flat area, soft and hard edges, and some noise.
Image synthetic_image(Index width, Index height, Index channels, std::uint64_t seed);

/// Runs `test` once on each SIMD target that this processor has.
void on_every_simd_target(const std::function<void()>& test);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  fs::path path_;
};

}  // namespace fovea

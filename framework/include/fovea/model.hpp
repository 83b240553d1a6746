// Embedding: load a trained model and predict on images in memory. Link Fovea::fovea.
#pragma once

#include <concepts>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "fovea/image.hpp"
#include "fovea/prediction.hpp"

namespace cv {
class Mat;
}

namespace fovea {

struct ModelOptions {
  /// Searched as well as FOVEA_PLUGIN_PATH and the installation's own plugins.
  std::vector<std::filesystem::path> plugin_paths{};
  /// The most threads that one prediction may use, or 0 for every available CPU.
  int threads = 0;
  /// Each is "node.parameter=value", as for `--set`, such as "net.device=cpu".
  std::vector<std::string> overrides{};
};

/// A failure that the image did not cause, such as exhausted memory.
class ResourceError : public Error {
 public:
  using Error::Error;
};

/// Pixels that the caller owns, with 1 (grey), 3 (BGR) or 4 (BGRA) interleaved channels.
struct Pixels {
  const void* data = nullptr;
  Index width = 0;
  Index height = 0;
  Index channels = 1;
  Index row_bytes = 0;      ///< 0 when rows follow each other without a gap
  DType dtype = DType::u8;  ///< or u16, or f32 from 0 to 1
};

/// A trained model. Copies share it, and any number of threads may predict at once. It writes no
/// files, installs no signal handlers and changes no process-wide setting. Failures throw Error.
class Model {
 public:
  static Model load(const std::filesystem::path& file, const ModelOptions& options = {});

  /// In the order of `Prediction::scores`.
  const std::vector<std::string>& classes() const;

  Prediction predict(const Pixels& pixels) const;

  /// A template only so that this header needs none of OpenCV's.
  template <std::derived_from<cv::Mat> Mat>
  Prediction predict(const Mat& mat) const {
    if (mat.dims > 2) throw Error("an image has two axes, and this cv::Mat has ", mat.dims);
    return predict(Pixels{mat.data, mat.cols, mat.rows, mat.channels(),
                          static_cast<Index>(mat.step[0]), opencv_dtype(mat.depth())});
  }

 private:
  struct Loaded;
  explicit Model(std::shared_ptr<const Loaded> loaded) : loaded_(std::move(loaded)) {}
  static DType opencv_dtype(int depth);

  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace fovea

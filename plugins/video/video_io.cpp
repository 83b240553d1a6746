#include "video/video_io.hpp"

#include "common/modules.hpp"
#include "fovea/error.hpp"

namespace fovea {

const VideoBackend& load_video_backend() {
  static const auto* const backend = static_cast<const VideoBackend*>(
      load_module_symbol("video/ffmpeg.so", "fovea_video_backend", "the video codecs"));
  return *backend;
}

void check_fps(double fps) {
  constexpr double min_fps = 0.1;
  if (fps > 0 && fps < min_fps) throw Error("'fps' is ", fps, "; expected 0 or at least ", min_fps);
}

}  // namespace fovea

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"
#include "video/video_io.hpp"

namespace fovea {
namespace {

struct ReadVideo : Stream {
  static constexpr auto suffixes = std::to_array<const char*>(
      {".mp4", ".m4v", ".mov", ".3gp",  ".3g2", ".avi", ".mkv", ".webm", ".mpg", ".mpeg",
       ".vob", ".ts",  ".mts", ".m2ts", ".wmv", ".asf", ".flv", ".ogv",  ".mxf", nullptr});
  static constexpr About about{"video.read", "The frames of a video file, in order.", 1,
                               suffixes.data()};

  Output<Image> image{this, "image", "8-bit BGR."};

  void open(const std::string& path) override { reader = load_video_backend().open_reader(path); }

  void process(Item& item) override {
    const std::optional<VideoFrame> frame = reader->read_frame(item);
    if (!frame) return;
    // With its duration set, a lost frame does not end the stream.
    item.set_frame_info(frame->info);
    if (!frame->pixels) throw Error(frame->pixels.error());
    item.set(image, Image::original(as_tensor(*frame->pixels)));
  }

  std::unique_ptr<VideoReader> reader;
};

FOVEA_NODE(ReadVideo);

}  // namespace
}  // namespace fovea

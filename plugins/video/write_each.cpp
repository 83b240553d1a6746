#include <filesystem>
#include <memory>
#include <opencv2/imgcodecs.hpp>
#include <string>
#include <utility>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"
#include "video/video_io.hpp"

namespace fovea {
namespace {

struct WriteEach : Serial {
  static constexpr About about{
      "image.write",
      "Writes an image file for each image, and an MP4 video for each video. They are named after "
      "the input, in a directory named after the node, in the directory of --out."};

  Input<Image> image{this, "image", "Written with 8 bits."};
  Param<std::string> format{this, "format", "jpg", "Of the images.", one_of({"jpg", "png"})};
  Param<double> fps{
      this, "fps", 0, "Frames per second of the videos. 0 keeps the input's timing.", {0, 1000}};

  void prepare() override { check_fps(*fps); }

  void process(Item& item) override {
    const cv::Mat pixels = as_bgr_bytes(item[image]);
    const bool is_video = item.get_stream_id() != 0;
    const auto path = item.item_file(is_video ? ".mp4" : ("." + *format).c_str());
    if (!path) return;
    if (is_video) {
      if (!writer) writer = load_video_backend().open_writer(*path, *fps);
      writer->write_frame(pixels, item.get_frame_info(), item.get_stream_id());
    } else if (!cv::imwrite(*path, pixels)) {
      std::filesystem::remove(*path);
      throw Error("cannot write the picture; is the disk full?");
    }
  }

  void end_stream(const Context& /*context*/) override {
    if (const auto finished_writer = std::exchange(writer, nullptr)) finished_writer->close();
  }

  std::unique_ptr<VideoWriter> writer;
};

FOVEA_NODE(WriteEach);

}  // namespace
}  // namespace fovea

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"
#include "video/video_io.hpp"

namespace fovea {
namespace {

/// Returns the label that `predict` prints, or nothing if `scores` are not those of one image.
std::optional<std::string> get_predicted_label(const Scores& scores,
                                               std::span<const char* const> classes) {
  if (scores.rows.rows() != 1) return std::nullopt;
  if (scores.is_rest(0)) return scores.rest_name;
  const auto values = scores.rows.values<float>();
  const auto best_index = std::ranges::max_element(values) - values.begin();
  if (best_index >= std::ssize(classes)) return std::nullopt;
  return classes[best_index];
}

struct WriteVideo : Serial {
  static constexpr About about{"video.write",
                               "Writes the images, in order, as a video named after the node, in "
                               "the directory of --out. The first image sets its size."};

  Input<Image> image{this, "image", "One frame."};
  OptionalInput<Scores> scores{this, "scores",
                               "The predicted label is written on the frame, in ASCII."};
  Param<double> fps{this,
                    "fps",
                    0,
                    "Frames per second. 0 keeps the timing of a video, and is 25 for images.",
                    {0, 1000}};
  Param<std::string> format{this, "format", "mp4", "mp4 holds MPEG-4 video, and avi Motion JPEG.",
                            one_of({"mp4", "avi"})};

  void prepare() override { check_fps(*fps); }

  void process(Item& item) override {
    const auto path = item.output_file(("." + *format).c_str());
    if (!path) return;
    cv::Mat frame = bgr_bytes(item[image]);
    if (item.has(scores)) {
      if (const auto label = get_predicted_label(item[scores], item.classes()))
        draw_caption(frame, *label, {}, std::max(0.4, frame.rows / 600.0), {0, 0, 0});
    }
    if (!writer) writer = load_video_backend().open_writer(*path, *fps);
    writer->write_frame(frame, item.get_frame_info(), item.get_stream_id());
  }

  void finish(const Context& /*context*/) override {
    if (writer) writer->close();
  }

  std::unique_ptr<VideoWriter> writer;
};

FOVEA_NODE(WriteVideo);

}  // namespace
}  // namespace fovea

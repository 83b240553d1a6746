#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <opencv2/imgcodecs.hpp>
#include <span>
#include <vector>

#include "common/pictures.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr int gap = 4;
constexpr int caption_width = 56;

struct Patch {
  float response = 0;
  cv::Mat pixels;
};

/// The square of this place, at `side` pixels. What lies beyond the image is dark.
cv::Mat cut_out(const Image& image, const Frame& frame, std::span<const float> place, int side) {
  const auto moved = [&](float shift) {
    return image.frame.from_original(frame.to_original({place[0] + shift, place[1] + shift}));
  };
  const Point centre = moved(0);
  const double field = std::max(1.0, 2 * std::abs(moved(place[2] / 2).x - centre.x));
  const double shrink = std::min(1.0, side / field);
  const Image small = resized(image, {std::max(1, cvRound(shrink * image.frame.width)),
                                      std::max(1, cvRound(shrink * image.frame.height))});
  const double zoom = side / (field * shrink);
  const auto offset = [&](double at) { return (side - 1) / 2.0 - zoom * (at * shrink - 0.5); };
  cv::Mat patch;
  cv::warpAffine(bgr_bytes(small), patch,
                 cv::Matx23d(zoom, 0, offset(centre.x), 0, zoom, offset(centre.y)), {side, side},
                 cv::INTER_LINEAR, cv::BORDER_CONSTANT, cv::Scalar::all(48));
  return patch;
}

struct TopPatches : Serial {
  static constexpr About about{
      "image.top_patches",
      "Writes NODE.png in the folder of --out: for each unit a row of the patches that excite it "
      "most, at most one from an image, each cut at the unit's receptive field."};

  Input<Image> image{this, "image", "The patches are cut from it."};
  Input<Features> features{this, "features", "From a network, or any local descriptors."};
  Param<std::vector<int>> units{
      this, "units", {0, 1, 2, 3, 4, 5, 6, 7}, "Channels of the layer, from 0.", {.min = 0}};
  Param<int> count{this, "count", 9, "Patches for each unit.", {1, 64}};
  Param<int> side{this, "side", 96, "Of a patch in the picture, in pixels.", {8, 512}};

  void prepare() override { best.resize(units->size()); }

  void process(Item& item) override {
    const Features given = item[features];
    const Tensor descriptors = as_floats(given.magnitudes());
    const auto responses = descriptors.matrix<float>();
    for (std::size_t u = 0; u < best.size() && responses.rows > 0; ++u) {
      const int unit = (*units)[u];
      if (unit >= responses.cols)
        throw Error("there is no unit ", unit, "; the layer has ", responses.cols);
      Index top = 0;
      for (Index row = 1; row < responses.rows; ++row)
        top = responses(row, unit) > responses(top, unit) ? row : top;
      const auto place = std::find_if(best[u].begin(), best[u].end(), [&](const Patch& other) {
        return other.response < responses(top, unit);
      });
      if (place - best[u].begin() >= *count) continue;
      best[u].insert(
          place, {responses(top, unit),
                  cut_out(item[image], given.frame, given.places.matrix<float>().row(top), *side)});
      if (std::ssize(best[u]) > *count) best[u].pop_back();
    }
  }

  void finish(const Context& context) override {
    const auto path = context.output_file(".png");
    if (!path) return;
    const int pitch = *side + gap;
    cv::Mat sheet(static_cast<int>(best.size()) * pitch + gap, caption_width + *count * pitch,
                  CV_8UC3, cv::Scalar::all(0));
    for (int u = 0; u < std::ssize(best); ++u) {
      draw_caption(sheet, message((*units)[u]), {gap, u * pitch + gap + *side / 2 + 8}, 0.5,
                   cv::Scalar::all(0));
      for (int i = 0; i < std::ssize(best[u]); ++i)
        best[u][i].pixels.copyTo(
            sheet(cv::Rect(caption_width + i * pitch, u * pitch + gap, *side, *side)));
    }
    if (!cv::imwrite(*path, sheet)) throw Error("cannot write the picture; is the disk full?");
  }

  std::vector<std::vector<Patch>> best;
};

FOVEA_NODE(TopPatches);

}  // namespace
}  // namespace fovea

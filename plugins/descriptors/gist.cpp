#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "common/pixels.hpp"
#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The image is brought to `image_side_length`, and mirrored beyond its edges since the transform
/// wraps around.
constexpr int image_side_length = 128;
constexpr int border = 16;
constexpr int padded = image_side_length + 2 * border;

constexpr double finest_frequency = 0.3;
constexpr double scale_step = 1.85;

cv::Mat low_frequencies(const cv::Mat& values) {
  cv::Mat low;
  cv::resize(values, low, {}, 0.25, 0.25, cv::INTER_AREA);
  cv::GaussianBlur(low, low, {}, 1.1, 0, cv::BORDER_REFLECT);
  cv::resize(low, low, values.size());
  return low;
}

/// The logarithm of brightness, less its local mean and over its local contrast.
cv::Mat evened_out(const Tensor& grey) {
  cv::Mat values = as_mat(grey);
  cv::resize(
      values, values, {image_side_length, image_side_length}, 0, 0,
      std::min(values.rows, values.cols) > image_side_length ? cv::INTER_AREA : cv::INTER_LINEAR);
  cv::log(cv::max(values * 255, 0) + 1, values);
  const cv::Mat detail = values - low_frequencies(values);
  cv::Mat contrast;
  cv::sqrt(low_frequencies(detail.mul(detail)), contrast);
  return detail / (contrast + 0.2);
}

/// A filter's gain over the part of the spectrum where it has any. The size of a response does not
/// depend on where that part lies, so a small inverse transform gives it.
struct Band {
  Band(double frequency, double angle, int orientations) {
    const int width = 10 * std::clamp(cvCeil(1.8 * frequency * padded / 10), 2, padded / 10);
    const cv::Point middle(cvRound(frequency * padded * std::cos(angle)),
                           cvRound(frequency * padded * std::sin(angle)));
    area = {middle - cv::Point(width / 2, width / 2), cv::Size(width, width)};
    for (int y = area.y; y < area.br().y; ++y) {
      for (int x = area.x; x < area.br().x; ++x) {
        const double radial = std::hypot(x, y) / padded / frequency - 1;
        const double turn = std::remainder(std::atan2(y, x) - angle, 2 * std::numbers::pi);
        const double gain = std::exp(-3.5 * radial * radial - std::numbers::pi * orientations *
                                                                  orientations / 32 * turn * turn);
        const bool exists = std::max(std::abs(x), std::abs(y)) < padded / 2;
        gains.push_back(exists && gain > 1e-6 ? static_cast<float>(gain / (padded * padded)) : 0);
      }
    }
  }

  /// The size of the response within the image, at the band's own resolution.
  cv::Mat response(const cv::Mat_<cv::Vec2f>& spectrum) const {
    cv::Mat_<cv::Vec2f> part(area.size());
    const float* gain = gains.data();
    for (int y = 0; y < area.height; ++y) {
      for (int x = 0; x < area.width; ++x)
        part(y, x) =
            spectrum((area.y + y + padded) % padded, (area.x + x + padded) % padded) * *gain++;
    }
    cv::idft(part, part);
    const int cut = area.width * border / padded;
    std::array<cv::Mat, 2> planes;
    cv::split(part(cv::Rect(cut, cut, area.width - 2 * cut, area.height - 2 * cut)), planes.data());
    cv::magnitude(planes[0], planes[1], planes[0]);
    return planes[0];
  }

  cv::Rect area;
  std::vector<float> gains;
};

struct Gist : Transform {
  static constexpr About about{"descriptor.gist",
                               "The layout of a scene (Oliva and Torralba, 2001): the energy of "
                               "oriented filters in a coarse grid, of the image at 128 x 128."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  Output<Vectors> vectors{this, "vectors",
                          "By scale from fine to coarse, orientation, row and column."};
  Param<int> scales{this, "scales", 4, "Each is 1.85 times as coarse as the one before.", {1, 6}};
  Param<int> orientations{this, "orientations", 8, "At each scale.", {4, 32}};
  Param<int> grid{this, "grid", 4, "Cells along each side of the image.", {1, 16}};

  void prepare() override {
    for (int scale = 0; scale < *scales; ++scale) {
      for (int i = 0; i < *orientations; ++i)
        bands.emplace_back(finest_frequency / std::pow(scale_step, scale),
                           std::numbers::pi * i / *orientations, *orientations);
    }
  }

  void process(Item& item) const override {
    cv::Mat spectrum;
    cv::copyMakeBorder(evened_out(grey_floats(item[image])), spectrum, border, border, border,
                       border, cv::BORDER_REFLECT);
    cv::dft(spectrum, spectrum, cv::DFT_COMPLEX_OUTPUT);
    std::vector<float> energies;
    for (const Band& band : bands) {
      cv::Mat_<float> means;
      cv::resize(band.response(spectrum), means, {*grid, *grid}, 0, 0, cv::INTER_AREA);
      energies.insert(energies.end(), means.begin(), means.end());
    }
    item.set(vectors, Vectors::single(std::move(energies)));
  }

  std::vector<Band> bands;
};

FOVEA_NODE(Gist);

}  // namespace
}  // namespace fovea

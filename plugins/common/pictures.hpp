#pragma once

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <string>

#include "fovea/opencv.hpp"

namespace fovea {

/// A copy as 8-bit BGR.
inline cv::Mat bgr_bytes(const Image& image) {
  cv::Mat bytes;
  as_mat(image.pixels).convertTo(bytes, CV_8U, 255 / image.white());
  if (image.channels() == 1) cv::cvtColor(bytes, bytes, cv::COLOR_GRAY2BGR);
  return bytes;
}

/// The same, which is not a copy if the image is that already. Do not write to it.
inline cv::Mat as_bgr_bytes(const Image& image) {
  const cv::Mat pixels = as_mat(image.pixels);
  return pixels.type() == CV_8UC3 ? pixels : bgr_bytes(image);
}

/// A copy as BGR from 0 to 1.
inline cv::Mat bgr_floats(const Image& image) {
  cv::Mat floats;
  as_mat(image.pixels).convertTo(floats, CV_32F, 1 / image.white());
  if (image.channels() == 1) cv::cvtColor(floats, floats, cv::COLOR_GRAY2BGR);
  return floats;
}

/// A copy as 8-bit grey, extended at the right and bottom if a side is under `least_side`.
inline cv::Mat grey_bytes(const Image& image, int least_side = 0) {
  cv::Mat grey = as_mat(image.pixels);
  if (image.channels() == 3) cv::cvtColor(grey, grey, cv::COLOR_BGR2GRAY);
  cv::Mat bytes = grey;
  if (grey.depth() != CV_8U || image.channels() == 1) {
    bytes = cv::Mat();
    grey.convertTo(bytes, CV_8U, 255 / image.white());
  }
  if (std::min(grey.rows, grey.cols) < least_side)
    cv::copyMakeBorder(bytes, bytes, 0, std::max(0, least_side - grey.rows), 0,
                       std::max(0, least_side - grey.cols), cv::BORDER_REPLICATE);
  return bytes;
}

/// Averaged over areas when shrunk, else interpolated.
inline Image resized(const Image& image, cv::Size size) {
  cv::Mat pixels = as_mat(image.pixels);
  // OpenCV averages areas only if neither side grows, so shrinking goes first.
  const cv::Size shrunk(std::min(size.width, pixels.cols), std::min(size.height, pixels.rows));
  if (shrunk != pixels.size()) cv::resize(pixels, pixels, shrunk, 0, 0, cv::INTER_AREA);
  if (size != shrunk) cv::resize(pixels, pixels, size, 0, 0, cv::INTER_LINEAR);
  return {as_tensor(pixels), image.frame.resized(size.width, size.height)};
}

/// A part no larger than the image. `position` runs from 0 at the left or top to 1 at the other
/// side.
inline Image cropped(const Image& image, cv::Size2d size, Point position) {
  const cv::Mat all = as_mat(image.pixels);
  const cv::Size kept(std::max(1, cvRound(size.width)), std::max(1, cvRound(size.height)));
  const cv::Point corner(cvRound(position.x * (all.cols - kept.width)),
                         cvRound(position.y * (all.rows - kept.height)));
  return {as_tensor(all(cv::Rect(corner, kept))),
          image.frame.cropped({1.0 * corner.x, 1.0 * corner.y}, kept.width, kept.height)};
}

/// The side of the patch that OpenCV's SIFT describes, over a keypoint's `size`.
inline constexpr float sift_patch_per_size = 6;

/// White ASCII text on a coloured strip, which stands on `corner` unless that would leave the
/// picture.
inline void draw_caption(cv::Mat& picture, const std::string& text, cv::Point corner, double scale,
                         const cv::Scalar& colour) {
  const int thickness = std::max(1, cvRound(1.5 * scale));
  int margin = 0;
  const cv::Size letters =
      cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, thickness, &margin);
  const cv::Size size(letters.width + margin, letters.height + margin + margin / 2);
  const cv::Point origin(std::max(0, std::min(corner.x, picture.cols - size.width)),
                         std::max(0, corner.y - size.height));
  cv::rectangle(picture, {origin, size}, colour, cv::FILLED);
  cv::putText(picture, text, origin + cv::Point(margin / 2, letters.height + margin / 2),
              cv::FONT_HERSHEY_SIMPLEX, scale, {255, 255, 255}, thickness, cv::LINE_AA);
}

}  // namespace fovea

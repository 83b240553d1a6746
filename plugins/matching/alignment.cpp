#include "matching/alignment.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <iterator>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr int refinements = 3;
/// Sets of matches that give no believable view are dropped, this many times at most.
constexpr int most_failures = 3;

struct Match {
  cv::Point2f from;
  cv::Point2f to;
  float growth = 1;  ///< of the keypoint's size
  float ratio = 0;
};

/// Each keypoint of the scene with its nearest of the object.
std::vector<Match> nearest_matches(const Described& object, const Described& scene) {
  Array<float> distances = scene.distances_to(object);
  std::vector<Match> matches;
  for (Index i = 0; i < scene.places.rows; ++i) {
    Index nearest = 0;
    float least = FLT_MAX;
    float second = FLT_MAX;
    const auto own = distances.matrix().row(i);
    for (Index j = 0; j < object.places.rows; ++j) {
      if (own[j] >= second) continue;
      second = std::max(least, own[j]);
      if (own[j] < least) std::tie(nearest, least) = std::pair(j, own[j]);
    }
    const auto from = object.places.row(nearest);
    const auto to = scene.places.row(i);
    matches.push_back({{from[0], from[1]},
                       {to[0], to[1]},
                       to[2] / from[2],
                       second > 0 ? std::sqrt(std::max(least, 0.0F) / second) : 1});
  }
  return matches;
}

cv::Point2d projected(const cv::Matx33d& homography, cv::Point2d point) {
  const cv::Vec3d moved = homography * cv::Vec3d(point.x, point.y, 1);
  return {moved[0] / moved[2], moved[1] / moved[2]};
}

/// In its place, and within a factor of 2 in its size.
bool agrees(const cv::Matx33d& homography, const Match& match, double tolerance) {
  const double depth =
      homography(2, 0) * match.from.x + homography(2, 1) * match.from.y + homography(2, 2);
  const double areas =
      cv::determinant(homography) / (depth * depth * depth) / (match.growth * match.growth);
  return areas > 0.25 && areas < 4 &&
         cv::norm(projected(homography, match.from) - cv::Point2d(match.to)) <= tolerance;
}

template <class Wanted>
cv::Mat homography_of(const std::vector<Match>& matches, int method, double tolerance,
                      const Wanted& wanted) {
  constexpr int most_trials = 10'000;
  std::vector<cv::Point2f> from;
  std::vector<cv::Point2f> to;
  for (const Match& match : matches) {
    if (!wanted(match)) continue;
    from.push_back(match.from);
    to.push_back(match.to);
  }
  return from.size() < 4
             ? cv::Mat()
             : cv::findHomography(from, to, method, tolerance, cv::noArray(), most_trials, 0.999);
}

/// A view keeps the outline convex and the right way round. Matches at one place count once.
std::optional<Alignment> judged(const cv::Matx33d& homography, const std::vector<Match>& inliers,
                                Point extent, Index min_matches) {
  std::set<std::pair<int, int>> on_object;
  std::set<std::pair<int, int>> in_scene;
  for (const Match& match : inliers) {
    on_object.emplace(cvRound(match.from.x / 2), cvRound(match.from.y / 2));
    in_scene.emplace(cvRound(match.to.x / 2), cvRound(match.to.y / 2));
  }
  Alignment found{{}, std::min(std::ssize(on_object), std::ssize(in_scene))};
  const std::array<cv::Point2d, 4> corners{
      {{0, 0}, {extent.x, 0}, {extent.x, extent.y}, {0, extent.y}}};
  for (int i = 0; i < 4; ++i) {
    const auto at = [&](int step) { return projected(homography, corners[(i + step) % 4]); };
    if (!((at(1) - at(0)).cross(at(2) - at(1)) > 0)) return std::nullopt;
    found.outline[i] = {at(0).x, at(0).y};
  }
  return found.matches >= min_matches ? std::optional(found) : std::nullopt;
}

}  // namespace

Described::Described(const Tensor& descriptors, Matrix<const float> all_places, Point image_extent)
    : places(all_places),
      extent(image_extent),
      descriptors_(finite(as_floats(descriptors))),
      packed_(descriptors_.matrix<float>()) {
  for (Index i = 0; i < places.rows; ++i)
    half_squares_.push_back(
        -dot(descriptors_.matrix<float>().row(i), descriptors_.matrix<float>().row(i)) / 2);
}

Array<float> Described::distances_to(const Described& other) const {
  Array<float> distances({places.rows, other.places.rows});
  other.packed_.products(descriptors_.matrix<float>(), distances.matrix(), other.half_squares_);
  for (Index i = 0; i < places.rows; ++i) {
    for (float& value : distances.matrix().row(i)) value = -2 * (value + half_squares_[i]);
  }
  return distances;
}

std::vector<Alignment> align(const Described& object, const Described& scene,
                             const AlignmentOptions& options) {
  std::vector<Alignment> found;
  if (std::min(object.places.rows, scene.places.rows) < options.min_matches) return found;
  std::vector<Match> matches = nearest_matches(object, scene);
  const auto is_distinct = [&](const Match& match) { return match.ratio < options.ratio; };
  for (int failures = 0;
       failures < most_failures &&
       std::count_if(matches.begin(), matches.end(), is_distinct) >= options.min_matches;) {
    cv::Mat homography = homography_of(matches, cv::USAC_DEFAULT, options.tolerance, is_distinct);
    if (homography.empty()) break;
    const auto is_inlier = [&](const Match& match) {
      return agrees(homography, match, options.tolerance);
    };
    // Where the geometry agrees, matches that failed the ratio test sharpen the fit.
    for (int i = 0; i < refinements; ++i) {
      const cv::Mat better = homography_of(matches, 0, 0, is_inlier);
      if (!better.empty()) homography = better;
    }
    std::vector<Match> inliers;
    std::copy_if(matches.begin(), matches.end(), std::back_inserter(inliers),
                 [&](const Match& match) { return is_distinct(match) && is_inlier(match); });
    const std::optional<Alignment> alignment =
        judged(homography, inliers, object.extent, options.min_matches);
    if (alignment)
      found.push_back(*alignment);
    else
      ++failures;
    // Near misses go too, or they would give the same copy again.
    std::erase_if(matches, [&](const Match& match) {
      return cv::norm(projected(homography, match.from) - cv::Point2d(match.to)) <=
             (alignment ? 10 : 1) * options.tolerance;
    });
  }
  return found;
}

}  // namespace fovea

#include "common/part_model.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <opencv2/imgproc.hpp>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

constexpr float move_scale = 0.25F;
constexpr float first_part_norm = 0.1F;
constexpr float first_stiffness = 0.1F;
constexpr int power_iterations = 30;

}  // namespace

PartLayout PartLayout::mirrored() const {
  PartLayout other = *this;
  for (Anchor& anchor : other.anchors) anchor.x = 2 * shape.cols - part_side - anchor.x;
  return other;
}

void PartLayout::mirror_example(std::span<float> example) const {
  mirror_hog(example.first(root_length()), shape.cols);
  for (Index part = 0; part < std::ssize(anchors); ++part) {
    mirror_hog(example.subspan(part_start(part), part_length), part_side);
    float& shift = example[part_start(part) + part_length + 1];
    shift = 2 * move_features(0)[1] - shift;
  }
}

std::array<float, 2> move_features(Index move) {
  return {move_scale * static_cast<float>(move * move),
          move_scale * static_cast<float>(move + part_reach)};
}

Tensor with_stiff_parts(const PartLayout& layout, const Tensor& weights, float least) {
  std::vector<float> stiff(weights.values<float>().begin(), weights.values<float>().end());
  for (Index part = 0; part < std::ssize(layout.anchors); ++part) {
    for (const Index axis : {0, 2}) {
      float& weight = stiff[layout.part_start(part) + part_length + axis];
      weight = std::min(weight, -least / move_scale);
    }
  }
  return Tensor::of(std::move(stiff));
}

// An example and its mirror image differ by opposite vectors. The sides are the two ends of the
// principal axis of these differences.
Tensor facing_one_way(const Tensor& roots, const WindowShape& shape) {
  if (roots.rows() == 0) return roots;
  const auto given = roots.matrix<float>();
  Array<float> differences(roots.shape());
  for (Index i = 0; i < given.rows; ++i) {
    const std::span<float> own = differences.matrix().row(i);
    std::copy_n(&given(i, 0), given.cols, own.begin());
    mirror_hog(own, shape.cols);
    add_scaled(-1, given.row(i), own);
  }
  std::vector<float> axis(differences.data(), differences.data() + given.cols);
  for (int iteration = 0; iteration < power_iterations; ++iteration) {
    std::vector<float> next(given.cols);
    for (Index i = 0; i < given.rows; ++i)
      add_scaled(dot(differences.matrix().row(i), axis), differences.matrix().row(i), next);
    normalise_l2(next);
    axis = std::move(next);
  }
  Array<float> turned(roots.shape());
  std::copy_n(given.data, roots.size(), turned.data());
  for (Index i = 0; i < given.rows; ++i) {
    if (dot(differences.matrix().row(i), axis) > 0) mirror_hog(turned.matrix().row(i), shape.cols);
  }
  return std::move(turned).freeze();
}

Tensor add_parts(PartLayout& layout, const Tensor& root, Index count) {
  const auto top = static_cast<int>(-PartLayout::least_anchor(layout.shape.rows));
  const auto left = static_cast<int>(-PartLayout::least_anchor(layout.shape.cols));
  cv::Mat fine;
  cv::resize(as_mat(root.reshaped({layout.shape.rows, layout.shape.cols, hog_channels})), fine, {},
             2, 2);
  cv::copyMakeBorder(fine, fine, top, top, left, left, cv::BORDER_CONSTANT);
  const cv::Mat positive = cv::max(fine.reshape(1, fine.rows * fine.cols), 0);
  cv::Mat energy;
  cv::reduce(positive.mul(positive), energy, 1, cv::REDUCE_SUM);
  energy = energy.reshape(1, fine.rows);

  std::vector<float> weights(root.values<float>().begin(), root.values<float>().end());
  const cv::Size size(part_side, part_side);
  for (Index part = 0; part < count; ++part) {
    cv::Mat sums;
    cv::boxFilter(energy, sums, -1, size, {0, 0}, false, cv::BORDER_CONSTANT);
    cv::Point best;
    cv::minMaxLoc(sums(cv::Rect({}, fine.size() - size + cv::Size(1, 1))), nullptr, nullptr,
                  nullptr, &best);
    // Not to zero, so that parts beyond those that cover a small root still spread out.
    energy(cv::Rect(best, size)) *= 0.1;
    layout.anchors.push_back({best.y - top, best.x - left});
    cv::Mat own;
    cv::normalize(fine(cv::Rect(best, size)), own, first_part_norm);
    weights.insert(weights.end(), own.ptr<float>(), own.ptr<float>() + part_length);
    weights.insert(weights.end(),
                   {-first_stiffness / move_scale, 0, -first_stiffness / move_scale, 0});
  }
  return Tensor::of(std::move(weights));
}

}  // namespace fovea

// The training images that a matching node keeps whole in its state.
#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "common/classifier.hpp"
#include "common/vectors.hpp"

namespace fovea {

/// One image's rows: `values` has a row for each place.
inline Rows gallery_rows(const Tensor& values, const Tensor& places, const Frame& frame,
                         const Labels& labels) {
  return {{"features.values", values},
          {"features.places", finite(places)},
          {"counts", Tensor::scalar(places.rows())},
          {"extents", Tensor::of<double>({frame.width, frame.height}, {1, 2})},
          {"classes", Tensor::scalar(first_class(labels))}};
}

/// Names the images that have fewer than `least` features, and throws if all do.
inline std::vector<Field> gallery_state(const Round& round, Index least) {
  const auto counts = round.rows["counts"].values<Index>();
  const auto is_bare = [&](Index count) { return count < least; };
  const Index bare = std::count_if(counts.begin(), counts.end(), is_bare);
  if (bare == std::ssize(counts))
    throw Error("no image has the ", least,
                " keypoints that a match needs; use larger images, with texture");
  if (bare > 0) {
    const int label =
        round.rows["classes"]
            .values<int>()[std::find_if(counts.begin(), counts.end(), is_bare) - counts.begin()];
    round.warn(
        message("images with too few keypoints to be matched: ", bare,
                label < 0 ? "" : message(", such as one of '", round.classes()[label], "'")));
  }
  return {{"values", round.rows["features.values"]},
          {"places", round.rows["features.places"]},
          {"counts", round.rows["counts"]},
          {"extents", round.rows["extents"]},
          {"classes", round.rows["classes"]}};
}

struct GalleryImage {
  Tensor values;
  Matrix<const float> places;
  Point extent;
  int label = 0;
};

/// Those that have a class. They refer to the state.
inline std::vector<GalleryImage> gallery_in(const Value& state) {
  const auto counts = expect(state, "counts", {DType::i64}, {any_size}).values<Index>();
  const auto classes = expect(state, "classes", {DType::i32}, {std::ssize(counts)}).values<int>();
  const auto extents =
      expect(state, "extents", {DType::f64}, {std::ssize(counts), 2}).matrix<double>();
  const Tensor places = finite(expect(state, "places", {DType::f32}, {any_size, 4}));
  std::vector<GalleryImage> images;
  for (Index i = 0, first = 0; i < std::ssize(counts); first += counts[i++]) {
    images.push_back({state["values"].slice(first, counts[i]),
                      places.slice(first, counts[i]).matrix<float>(),
                      {extents(i, 0), extents(i, 1)},
                      classes[i]});
    if (classes[i] < 0) images.pop_back();
  }
  return images;
}

}  // namespace fovea

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "fovea/plugin.hpp"
#include "matching/alignment.hpp"
#include "matching/gallery.hpp"

namespace fovea {
namespace {

struct Instances : Estimator {
  static constexpr About about{
      "match.instances",
      "Finds flat, textured objects from one picture of each: keypoints are matched with the ratio "
      "test, and aligned by RANSAC. The time grows with the number of pictures; for thousands, use "
      "match.search."};

  Input<Features> features{this, "features", "Of keypoints with a size and direction."};
  FitInput<Labels> labels{this, "labels", "The object that fills the training image."};
  Output<Boxes> boxes{
      this, "boxes",
      "With outlines, before suppression. A score is the number of matches that agree."};
  Param<double> ratio{this,
                      "ratio",
                      0.8,
                      "A match must be nearer than this share of the next best's distance.",
                      {0.1, 1}};
  Param<double> max_error{this,
                          "max_error",
                          2,
                          "How far a match may lie from its aligned place, in pixels.",
                          {0.1, 1000}};
  Param<int> min_matches{
      this, "min_matches", 10, "An object needs this many matches that agree.", {.min = 5}};

  Rows collect(const Item& item) const override {
    const Features given = item[features];
    return gallery_rows(given.magnitudes(), given.places, given.frame, item[labels]);
  }

  Fit update(const Round& round) const override {
    return {Value("match.instances/1", gallery_state(round, *min_matches))};
  }

  void restore(const Value& state) override {
    expect(state, "values", {DType::u8, DType::f32}, {any_size, any_size});
    images = gallery_in(state);
    for (const GalleryImage& image : images)
      objects.emplace_back(image.values, image.places, image.extent);
  }

  void process(Item& item) const override {
    const Features given = item[features];
    const Described scene(given.magnitudes(), given.places.matrix<float>(),
                          {given.frame.width, given.frame.height});
    item.reserve(4 * given.places.rows() * given.places.rows());
    std::vector<std::vector<Alignment>> by_object(objects.size());
    item.parallel_for(std::ssize(objects), [&](Index i) {
      by_object[i] = align(objects[i], scene, {*ratio, *max_error, *min_matches});
    });
    std::vector<ScoredBox> found;
    std::vector<float> outlines;
    for (std::size_t i = 0; i < objects.size(); ++i) {
      for (const auto& [outline, matches] : by_object[i]) {
        Box box{INFINITY, INFINITY, -INFINITY, -INFINITY};
        for (const Point& corner : outline) {
          const auto x = static_cast<float>(corner.x);
          const auto y = static_cast<float>(corner.y);
          box = {std::min(box.x1, x), std::min(box.y1, y), std::max(box.x2, x),
                 std::max(box.y2, y)};
          const Point original = given.frame.to_original(corner);
          outlines.insert(outlines.end(),
                          {static_cast<float>(original.x), static_cast<float>(original.y)});
        }
        found.push_back(
            {box, images[i].label, static_cast<float>(matches), static_cast<int>(found.size())});
      }
    }
    const Shape shape{std::ssize(found), 8};
    Boxes all = detections_of(std::move(found), given.frame, INT_MAX);
    const auto origins = all.origins.values<int>();
    all.outlines = Tensor::of(std::move(outlines), shape)
                       .select(std::vector<Index>(origins.begin(), origins.end()));
    all.origins = {};
    item.set(boxes, all);
  }

  std::vector<GalleryImage> images;
  std::vector<Described> objects;
};

FOVEA_NODE(Instances);

}  // namespace
}  // namespace fovea

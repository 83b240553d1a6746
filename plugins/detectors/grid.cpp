#include <iterator>
#include <utility>
#include <vector>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Grid : Transform {
  static constexpr About about{"detector.grid",
                               "Upright patches at regular steps, centred in the image."};

  Input<Image> image{this, "image", "Only its size is used."};
  Output<Keypoints> keypoints{this, "keypoints",
                              "Those whose patches fit in the image, by size, row and column."};
  Param<int> step{this, "step", 8, "Pixels between keypoints.", {1, 4096}};
  Param<std::vector<int>> sizes{
      this, "sizes", {16}, "The sides of the patches, in pixels.", {1, 4096}};

  std::vector<float> centres(Index extent, Index size) const {
    std::vector<float> all;
    for (Index start = (extent - size) % *step / 2; extent >= size && start + size <= extent;
         start += *step)
      all.push_back(static_cast<float>(start) + static_cast<float>(size) / 2);
    return all;
  }

  void process(Item& item) const override {
    const Image given = item[image];
    std::vector<float> places;
    for (const int size : *sizes) {
      const std::vector<float> columns = centres(given.width(), size);
      for (const float y : centres(given.height(), size)) {
        for (const float x : columns)
          places.insert(places.end(), {x, y, static_cast<float>(size), 0});
      }
    }
    const Shape shape{std::ssize(places) / 4, 4};
    item.set(keypoints, {Tensor::of(std::move(places), shape), given.frame});
  }
};

FOVEA_NODE(Grid);

}  // namespace
}  // namespace fovea

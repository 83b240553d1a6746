#include "common/image_pyramid.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Pyramid : Transform {
  static constexpr About about{"image.pyramid",
                               "The image at ever smaller scales, for a detector."};

  Input<Image> image{this, "image", "It is the first level."};
  Output<Maps> levels{this, "levels", "Pixels, finest first."};
  Param<int> per_octave{this, "per_octave", 8, "Levels for each halving of the size.", {1, 32}};
  Param<int> min_side{this, "min_side", 16, "Stop before a side has fewer pixels.", {.min = 2}};

  void process(Item& item) const override {
    item.set(levels, image_pyramid(item[image], *per_octave, *min_side));
  }
};

FOVEA_NODE(Pyramid);

}  // namespace
}  // namespace fovea

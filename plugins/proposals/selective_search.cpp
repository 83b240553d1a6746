#include "common/selective_search.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

SearchMode mode_named(const std::string& name) {
  if (name == "single") return SearchMode::single;
  return name == "fast" ? SearchMode::fast : SearchMode::quality;
}

struct SelectiveSearch : Transform {
  static constexpr About about{"proposals.selective_search",
                               "Boxes that may hold an object, from merging similar segments. It "
                               "is made for images of about 500 x 400."};

  Input<Image> image{this, "image", "Grey or colour."};
  Output<Boxes> boxes{this, "boxes", "Likeliest first, with no class or score."};
  Param<std::string> mode{this, "mode", "fast", "1, 8 or 80 hierarchies of segments.",
                          one_of({"single", "fast", "quality"})};
  Param<int> min_side{
      this, "min_side", 12, "Drop boxes with a shorter side, in pixels.", {.min = 1}};
  Param<int> max_boxes{this, "max_boxes", 0, "Give at most this many, or 0 for all.", {.min = 0}};

  void process(Item& item) const override {
    constexpr Index scratch_per_pixel = 200;
    item.reserve(scratch_per_pixel * item[image].width() * item[image].height());
    const Image given = item[image];
    // A fixed seed, so that every pass over an image gets the same boxes.
    std::vector<Box> found = selective_search(given, {mode_named(*mode), *min_side});
    if (*max_boxes > 0) found.resize(std::min<std::size_t>(found.size(), *max_boxes));
    item.set(boxes, {regions_of(found, given.frame)});
  }
};

FOVEA_NODE(SelectiveSearch);

}  // namespace
}  // namespace fovea

#include "boxes/threshold.hpp"

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Threshold : Transform {
  static constexpr About about{"boxes.threshold",
                               "Reports only the boxes that reach a fixed score. The others still "
                               "count for average precision."};

  Input<Boxes> input{this, "boxes", "After suppression."};
  Output<Boxes> output{this, "boxes", "The same, with the weak ones marked."};
  Param<double> min_score{this, "min_score", 0, "--min-score sets it too.", {-1e9, 1e9}};

  void process(Item& item) const override {
    item.set(output, mark_below_threshold(item[input], [&](int /*label*/) { return *min_score; }));
  }
};

FOVEA_NODE(Threshold);

}  // namespace
}  // namespace fovea

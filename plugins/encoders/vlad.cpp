#include "common/residuals.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Vlad : Transform {
  static constexpr About about{"encoder.vlad",
                               "For each word, the summed differences of its descriptors from its "
                               "centre. Few words are enough."};

  Input<Assigned> assigned{this, "assigned", "The output of that name, of any learnt codebook."};
  Output<Vectors> vectors{
      this, "vectors",
      "Words x descriptor length, of unit length; zeros if there are no descriptors."};
  Param<double> power{
      this, "power", 0.5, "Each sum is raised to it, which damps repeated patterns.", {0.01, 1}};
  Param<bool> each_word{this, "each_word", true, "Bring each word's part to unit length first."};

  void process(Item& item) const override {
    item.set(vectors,
             Vectors::single(vlad(item[assigned], static_cast<float>(*power), *each_word)));
  }
};

FOVEA_NODE(Vlad);

}  // namespace
}  // namespace fovea

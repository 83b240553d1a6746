#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Concatenate : Transform {
  static constexpr About about{"vector.concatenate", "Joins any number of vectors end to end."};

  ListInput<Vectors> parts{this, "vectors", "All for the same image or the same boxes."};
  Output<Vectors> joined{this, "vectors", "In the order of the list."};

  void process(Item& item) const override { item.set(joined, concatenate(item[parts])); }
};

FOVEA_NODE(Concatenate);

}  // namespace
}  // namespace fovea

// Nodes that do nothing, to measure what the runtime costs.
#include <string>
#include <utility>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The path is the number of items.
struct Blanks : Source {
  static constexpr About about{"benchmark.blanks", "Makes tiny vectors."};
  Output<Vectors> blank{this, "blank", ""};

  Listing list(const Request& request) const override {
    ListingBuilder builder;
    for (int left = std::stoi(request.path); left > 0; --left) builder.add("");
    return std::move(builder).finish();
  }
  void load(const Listing& /*listing*/, Index /*index*/, Item& item) const override {
    item.set(blank, Vectors::single({0}));
  }
};

struct Identity : Transform {
  static constexpr About about{"benchmark.identity", "Passes its input on."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};

  void process(Item& item) const override { item.forward(input, output); }
};

struct Count : Reducer {
  static constexpr About about{"benchmark.count", "Counts what arrives."};
  Input<Vectors> input{this, "input", ""};

  Rows collect(const Item& item) const override { return {{"rows", item[input].rows}}; }
  Report reduce(const Value& rows, const Context& /*context*/) const override {
    return {{{"arrived", static_cast<double>(rows["rows"].rows())}}, {}};
  }
};

FOVEA_NODE(Blanks);
FOVEA_NODE(Identity);
FOVEA_NODE(Count);

}  // namespace
}  // namespace fovea

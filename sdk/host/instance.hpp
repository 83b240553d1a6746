#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fovea/fitting.hpp"
#include "fovea/listing.hpp"
#include "host/call.hpp"
#include "host/declaration.hpp"

namespace fovea::host {

/// Everything needed to create a node, but its state.
struct Recipe {
  const fovea_node* code = nullptr;
  std::string name;  ///< in the graph
  std::vector<Setting> settings;
  /// For a node of the program itself, and not of a plugin: what its `create` finds in `*self`.
  std::shared_ptr<void> closure{};
};

/// An item outside any stream or group, with seed 0.
inline fovea_item make_item(const fovea_input* inputs, const fovea_value** outputs) {
  fovea_item item{};
  item.inputs = inputs;
  item.outputs = outputs;
  item.frame = -1;
  return item;
}

/// A created node. Its methods throw the node's message when the node fails.
class Instance {
 public:
  Instance(const Recipe& recipe, Services& services, const Value& state = {});

  const Value& state() const { return state_; }

  /// These four leave references in the items' outputs for the caller to adopt. When they throw,
  /// only `load` leaves any.
  void process(Services& services, std::span<fovea_item* const> items) const;
  void collect(Services& services, fovea_item& item) const {
    rows_by(code_->collect, services, item);
  }
  void illustrate(Services& services, fovea_item& item) const {
    rows_by(code_->illustrate, services, item);
  }
  void load(Services& services, const Value& listing, Index index, fovea_item& item) const;

  Fit update(Services& services, int number, std::uint64_t seed, const Value& rows,
             const Fit& before) const;
  Listing list(Services& services, const fovea_request& request) const;
  void open(Services& services, const std::string& path) const;
  void end_stream(Services& services) const;
  void finish(Services& services) const;

 private:
  void rows_by(decltype(fovea_node::collect) function, Services& services, fovea_item& item) const;
  void check_outputs(const fovea_item& item, bool all_needed) const;

  const fovea_node* code_;
  std::string name_;
  Value state_;
  std::shared_ptr<void> self_;
};

/// Gathers the rows of one pass with this instance's `collect`. Passes count from 1.
using PassRunner = std::function<Value(const Instance& instance, const Pass& pass, int number)>;

/// A fit after `number` passes.
struct FitProgress {
  int number = 0;
  Fit fit{};
};

/// Alternates `update` and passes until the node is done, and returns its state. It goes on `from`
/// an earlier call's progress, which `on_round` hears of.
Value fit(const Recipe& recipe, Services& services, std::uint64_t seed, const PassRunner& run_pass,
          FitProgress from = {}, const std::function<void(const FitProgress&)>& on_round = {});

/// The positions, in order, of the items that a pass sees.
std::vector<Index> choose_items(const Pass& pass, Index available, std::uint64_t seed);

}  // namespace fovea::host

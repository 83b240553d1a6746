// The kinds of node. Const methods run on many threads at once; an exception fails one item, or,
// outside the work on an item, the run. FatalError and std::bad_alloc always fail the run.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "fovea/fitting.hpp"
#include "fovea/item.hpp"
#include "fovea/listing.hpp"
#include "fovea/report.hpp"

namespace fovea {

struct Transform : Node {
  static constexpr std::int32_t kind = FOVEA_TRANSFORM;

  virtual void process(Item& item) const = 0;
  /// Override it with `About::batch`. No item's result may depend on the others in its batch.
  virtual void process_batch(std::span<Item> items) const {
    for (Item& item : items) process(item);
  }
};

/// Gets items one at a time and in order, so it may keep state between them.
struct Serial : Node {
  static constexpr std::int32_t kind = FOVEA_SERIAL;

  virtual void process(Item& item) = 0;
  /// Runs after the last frame of each stream, even if that frame failed.
  virtual void end_stream(const Context& /*context*/) {}
  /// Runs after the last item of a pass.
  virtual void finish(const Context& /*context*/) {}
};

/// The outcome of one pass.
struct Round : Context {
  int number = 1;  ///< of passes so far
  std::uint64_t seed = 0;
  Value rows;     ///< each column that `collect` returned, concatenated in item order
  Value state;    ///< from the round before, if any
  Value working;  ///< likewise
};

/// A transform that learns its state from the training items.
struct Estimator : Transform {
  static constexpr std::int32_t kind = FOVEA_ESTIMATOR;

  virtual Pass first_pass() const { return {}; }
  virtual Rows collect(const Item& item) const = 0;
  virtual Fit update(const Round& round) const = 0;
  /// Takes a state before `process` or a later pass uses it. It may come from a file: check it.
  virtual void restore(const Value& state) = 0;
  /// Tables, curves and pictures of the state, for the report. `item` has the inputs of some image.
  virtual Report illustrate(const Item& /*item*/) const { return {}; }
};

/// Turns rows from every evaluated item into figures.
struct Reducer : Node {
  static constexpr std::int32_t kind = FOVEA_REDUCER;

  /// Also runs for items that failed upstream; `item.has(port)` tells what is left of them.
  virtual Rows collect(const Item& item) const = 0;
  virtual Report reduce(const Value& rows, const Context& context) const = 0;
};

/// What a source is asked to list.
struct Request : Context {
  std::string path;
  Purpose purpose = Purpose::predict;
  std::string predictions;  ///< for `fovea score`: someone's results for these items
  const std::uint8_t* wanted = nullptr;

  /// Whether anything reads this output. Truth is never wanted for predicting.
  template <class T, std::uint32_t Flags>
  bool wants(const Output<T, Flags>& port) const {
    return wanted[port.index] != 0;
  }
};

/// Reads the data named on the command line.
struct Source : Node {
  static constexpr std::int32_t kind = FOVEA_SOURCE;

  virtual Listing list(const Request& request) const = 0;
  /// Sets truth first: outputs that are set when it throws still count.
  virtual void load(const Listing& listing, Index index, Item& item) const = 0;
};

/// Reads a file that can only be read in order, such as a video.
struct Stream : Node {
  static constexpr std::int32_t kind = FOVEA_STREAM;

  virtual void open(const std::string& path) = 0;
  /// Sets the next item's output, or nothing at the end.
  virtual void process(Item& item) = 0;
};

}  // namespace fovea

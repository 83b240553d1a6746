// Runs one node alone, through the same boundary as a graph does. Link Fovea::testing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fovea/coding.hpp"
#include "fovea/image.hpp"
#include "fovea/listing.hpp"
#include "fovea/report.hpp"
#include "fovea/rows.hpp"
#include "fovea/setting.hpp"

namespace fovea::testing {

/// A value for an input port. Name a list port once for each of its values.
struct Given {
  template <ValueType T>
  Given(std::string name, const T& typed) : port(std::move(name)), value(typed.value()) {}

  std::string port;
  Value value;
};
using Inputs = std::vector<Given>;
using Settings = std::map<std::string, Setting>;

/// Every method throws fovea::Error when the node fails.
class Harness {
 public:
  Harness(const std::string& plugin_file, const std::string& node, const Settings& settings = {});
  Harness(Harness&&) noexcept;
  ~Harness();

  void set_classes(std::vector<std::string> classes);
  /// The notes and warnings that the node has logged.
  const std::vector<std::string>& messages() const;
  /// What the last fit concluded, if anything.
  std::optional<bool> converged() const;

  /// The node's outputs for one item.
  std::vector<Value> run(const Inputs& inputs, std::uint64_t seed = 0, int view = 0);
  template <ValueType T>
  T process(const Inputs& inputs) {
    return T::from(run(inputs).at(0));
  }

  /// Runs every pass that an estimator asks for, and keeps and returns the state.
  Value fit(const std::vector<Inputs>& items, std::uint64_t seed = 0);
  void restore(const Value& state);
  Report reduce(const std::vector<Inputs>& items) { return Report::from(fit(items)); }

  /// With every output wanted.
  Listing list(const std::string& path, Purpose purpose = Purpose::train);
  std::vector<Value> load(const Listing& listing, Index index);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fovea::testing

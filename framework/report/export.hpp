#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/packet.hpp"

namespace fovea {

/// Writes one tensor of one output, for every item, as NAME.npy, and as NAME.csv where each item
/// lies in it: `array[start:stop].reshape(shape)`.
class Export {
 public:
  /// `request` is "node", "node.port" or either with ":tensor". Throws UsageError.
  Export(const Graph& graph, const std::string& request, const fs::path& folder);

  PortId port() const { return port_; }
  const fs::path& file() const { return file_; }

  void add(const Ticket& ticket, const Value& value);
  void commit();

 private:
  struct Entry {
    std::string path;
    Index frame = -1;
    Shape shape;
  };

  PortId port_;
  std::string tensor_;
  fs::path file_;
  PendingFile array_;
  DType dtype_ = DType::f32;
  std::vector<Entry> entries_;
};

}  // namespace fovea

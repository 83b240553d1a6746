#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "graph/graph.hpp"
#include "store/cache.hpp"
#include "support/fingerprint.hpp"

namespace fovea {

/// Fingerprints the first image output of a graph's source, and caches the result by item id. Any
/// threads may share one.
class Fingerprinter {
 public:
  /// `cache` may be null.
  Fingerprinter(const Graph& graph, Cache* cache);

  /// The fingerprint, if it is available without decoding the item.
  std::optional<Fingerprint> find_cached(std::uint64_t id) const;
  /// Whether the source has set the output that `compute` reads.
  bool is_decoded(const fovea_item& item) const { return port_ && item.outputs[*port_]; }
  /// `load_seconds` is the time that a cache entry would save.
  Fingerprint compute(const fovea_item& item, double load_seconds) const;

 private:
  std::optional<std::size_t> port_;
  Cache* cache_;
  Key bucket_;
  bool bucket_exists_ = false;
};

}  // namespace fovea

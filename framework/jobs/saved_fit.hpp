#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/dataset.hpp"
#include "runtime/profile.hpp"
#include "store/cache.hpp"

namespace fovea {

/// One estimator's fit in the cache: finished, or as it stood after some round.
class SavedFit {
 public:
  struct Progress {
    host::FitProgress rounds{};
    TrainingRecord record{};          ///< of the items that it has seen, without their groups
    std::vector<Index> visited{};     ///< positions in the data, sorted
    std::vector<Index> unreadable{};  ///< positions in the data
    std::vector<std::string> reasons{};
    std::vector<Remark> remarks{};
  };

  /// Reads all the items' bytes, to know them by their content. `group_ids` is empty, or has an
  /// entry for each item of the listing.
  SavedFit(const Graph& graph, NodeId id, const Dataset& data,
           std::span<const std::uint64_t> group_ids, Session& session);

  /// Nothing if it is not there, or a file that it read has changed.
  std::optional<Progress> read() const;
  /// An unfinished one is written only if that is quicker than doing its rounds again.
  void write(const Progress& progress);

  /// Call it for each item of each pass. A fit that met other content than the key says, or a
  /// node's failure, which may not recur, is not kept.
  void witness(const Packet& packet);

 private:
  bool can_load(const Ticket& ticket) const;

  const Dataset& data_;
  Session& session_;
  Cache& cache_;
  std::size_t source_output_count_;
  Key key_;
  bool sound_ = true;
  Clock::time_point last_written_ = Clock::now();
};

}  // namespace fovea

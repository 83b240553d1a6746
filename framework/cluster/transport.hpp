#pragma once

#include <climits>
#include <memory>
#include <optional>

#include "fovea/tensor.hpp"

namespace fovea {

/// Carries bytes between the processes of one job. One thread at a time may use it.
class Transport {
 public:
  /// The size of a message is a multiple of this.
  static constexpr Index block = 64;

  struct Received {
    int from = 0;
    Tensor bytes;
  };

  /// How this rank shares its host.
  struct HostShare {
    int rank_count = 1;
    /// The CPUs of its affinity mask, each divided among the ranks that may run on it.
    int cpu_count = INT_MAX;
  };

  virtual ~Transport() = default;
  virtual HostShare get_host_share() const { return {}; }
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Returns at once. Messages to one rank arrive in order.
  virtual void send(int to, Tensor bytes) = 0;
  /// Moves the sending on, and says whether all of it is done.
  virtual bool has_sent_all() = 0;
  virtual std::optional<Received> poll() = 0;
  /// Every rank calls it at a clean end. A process that ends without it takes the others down.
  virtual void finish() = 0;
};

/// What the MPI module exports.
extern "C" FOVEA_EXPORT void fovea_start_mpi(std::unique_ptr<Transport>& started);

}  // namespace fovea

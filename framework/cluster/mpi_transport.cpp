#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "cluster/transport.hpp"

namespace fovea {
namespace {

/// A collective operation of all ranks.
Transport::HostShare compute_host_share() {
  Transport::HostShare share;
  MPI_Comm host{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &share.rank_count);
  cpu_set_t mask{};
  const bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  std::array<int, CPU_SETSIZE> ranks_per_cpu{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) ranks_per_cpu[cpu] = CPU_ISSET(cpu, &mask) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, ranks_per_cpu.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, host);
  MPI_Comm_free(&host);
  double cpu_count = 1e-6;  // so that rounding errors do not lose a whole CPU
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpu_count += 1.0 / ranks_per_cpu[cpu];
  }
  if (has_mask) share.cpu_count = std::max(static_cast<int>(cpu_count), 1);
  return share;
}

/// Counts are in blocks, so that a message may exceed 2 GB. MPI's own errors end the job.
class MpiTransport : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) throw Error("this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Type_contiguous(block, MPI_BYTE, &block_type_);
    MPI_Type_commit(&block_type_);
    host_share_ = compute_host_share();
  }

  HostShare get_host_share() const override { return host_share_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int to, Tensor bytes) override {
    Sending& own = sending_.emplace_back(Sending{std::move(bytes)});
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): has_sent_all completes the request
    MPI_Isend(own.bytes.bytes().data(), static_cast<int>(own.bytes.size() / block), block_type_, to,
              0, MPI_COMM_WORLD, &own.request);
  }

  bool has_sent_all() override {
    sending_.remove_if([](Sending& each) {
      int done = 0;
      MPI_Test(&each.request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    });
    return sending_.empty();
  }

  std::optional<Received> poll() override {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return std::nullopt;
    int blocks = 0;
    MPI_Get_count(&status, block_type_, &blocks);
    Array<std::uint8_t> bytes({blocks * block});
    MPI_Recv(bytes.data(), blocks, block_type_, status.MPI_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    return Received{status.MPI_SOURCE, std::move(bytes).freeze()};
  }

  void finish() override { MPI_Finalize(); }

 private:
  struct Sending {
    Tensor bytes;
    MPI_Request request{};
  };

  int rank_ = 0;
  int size_ = 1;
  HostShare host_share_;
  MPI_Datatype block_type_{};
  std::list<Sending> sending_;
};

}  // namespace

void fovea_start_mpi(std::unique_ptr<Transport>& started) {
  started = std::make_unique<MpiTransport>();
}

}  // namespace fovea

#include <oneapi/tbb/global_control.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "support/graph_test.hpp"

namespace fovea {
namespace {

TEST(Memory, SizesAreReadAsPeopleTypeThem) {
  for (const char* size : {"1.5G", "1.5 GB", "1536m", "1.5GiB"})
    EXPECT_EQ(bytes_in(size), Index{3} << 29) << size;
  for (const char* size : {"", "4", "G", "-1G", "0M", "1,5G", "4 Gbit", "nanG", "1e30T"})
    EXPECT_THROW(bytes_in(size), UsageError) << size;
}

TEST(Memory, TheTightestControlGroupCounts) {
  const TemporaryFolder root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/jobs/one", "sys/fs/cgroup/memory"})
    fs::create_directories(root / folder);
  const Index machine = usable_memory(root / "");
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  EXPECT_EQ(usable_memory(root / ""), machine);
  root.write("sys/fs/cgroup/jobs/memory.max", "5000000\n");
  EXPECT_EQ(usable_memory(root / ""), 5'000'000);
  // The first version, in a container that sees its own group as the root.
  root.write("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n");
  EXPECT_EQ(usable_memory(root / ""), 7'000'000);
}

TEST(Memory, ProcessesOnOneHostDivideTheDefaultBudget) {
  EXPECT_LE(get_default_memory_budget(4), usable_memory() / 8);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(Memory, TheDefaultBudgetFitsInTheAddressSpaceLimit) {
  constexpr Index headroom = 256 << 20;
  Index page_count = 0;
  std::ifstream("/proc/self/statm") >> page_count;
  rlimit original{};
  getrlimit(RLIMIT_AS, &original);
  const rlimit lowered{static_cast<rlim_t>(page_count * getpagesize() + headroom),
                       original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &lowered), 0);
  const Index row_bytes = MemoryBudget(0).for_rows();
  setrlimit(RLIMIT_AS, &original);
  EXPECT_THAT(row_bytes,
              ::testing::AllOf(::testing::Gt(headroom / 5), ::testing::Lt(headroom / 3)));
}
#endif

TEST(Threads, TheDefaultCountFollowsTheCpuQuota) {
  const TemporaryFolder root;
  const int cpu_count = get_default_thread_count(1, root / "");
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  EXPECT_EQ(get_default_thread_count(1, root / ""), cpu_count);
  root.write("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
  EXPECT_EQ(get_default_thread_count(1, root / ""), 1);

  root.write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(get_default_thread_count(1, root / ""), cpu_count);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
  EXPECT_EQ(get_default_thread_count(1, root / ""), std::min(cpu_count, 2));
  EXPECT_EQ(get_default_thread_count(2, root / ""), 1);
}

TEST(Memory, SpilledRowsEqualThoseInMemory) {
  for (const Pass& pass : {Pass(), Pass{.limits = {{70}}}}) {
    std::vector<std::vector<float>> results;
    for (const Index budget : {INT64_MAX, Index{5000}, Index{0}}) {
      Random random(1);
      host::Gatherer gatherer(pass, budget);
      for (int item = 0; item < 200; ++item)
        gatherer.add(Rows{{"x", random_floats({random.below(6), 7}, random)}}.value(), item, item);
      results.push_back(elements(std::move(gatherer).finish()["x"]));
    }
    EXPECT_GE(results[0].size(), 70 * 7);
    EXPECT_THAT(results, Each(results[0]));
  }
}

class MemoryTest : public GraphTest {
 protected:
  /// The greatest of the counts that the node `last` gives.
  float peak(const std::string& nodes, Index budget) {
    const Graph graph = load(nodes + "\noutputs: {count: last}");
    Session threaded({.threads = 4, .memory = budget});
    const Program program(graph, {{graph.outputs[0].from}}, threaded, 0);
    const Dataset data(graph, threaded, "100");
    float most = 0;
    run_flow(program, data.feed(), [&](const Packet& packet) {
      most = std::max(most, packet.results(program.plan())[0]["rows"].value<float>());
    });
    return most;
  }

  tbb::global_control more_threads_than_cores{tbb::global_control::max_allowed_parallelism, 4};
};

TEST_F(MemoryTest, LargeItemsDoNotPileUpBeforeASlowStage) {
  const std::string nodes =
      "  big: {use: test.megabyte, in: data}\n  last: {use: test.count_megabytes, in: big}";
  EXPECT_GT(peak(nodes, Index{1} << 30), 12);
  // Two fit in the budget; each thread may have started one more, and the oldest always runs.
  EXPECT_LE(peak(nodes, 8 << 20), 2 + 4 + 1);
}

TEST_F(MemoryTest, CallsWaitForTheirScratchMemory) {
  const std::string nodes = "  last: {use: test.scratch, in: data}";
  EXPECT_GT(peak(nodes, Index{1} << 30), 2);
  EXPECT_LE(peak(nodes, 8 << 20), 2);
  EXPECT_EQ(peak(nodes, 1000), 1);
}

}  // namespace
}  // namespace fovea

#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/call.hpp"
#include "runtime/memory.hpp"
#include "runtime/node_files.hpp"
#include "support/files.hpp"

namespace fovea {

class Cache;
class Cluster;
class Profile;

/// Hears how a run is going. It is never called from two threads at once.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void note(std::string_view text) = 0;
  virtual void warning(std::string_view text) = 0;
  /// `total` is 0 when it is not known.
  virtual void progress(std::string_view task, Index done, Index total) = 0;
};

/// One per CPU in the affinity mask, up to this process's part of the cgroup CPU quota, which
/// `process_count` processes share.
int get_default_thread_count(int process_count = 1, const fs::path& root = "/");

struct SessionOptions {
  int threads = 0;      ///< 0 for get_default_thread_count()
  bool strict = false;  ///< stop at the first item that fails
  fs::path out{};       ///< where nodes may write; empty for nowhere
  Observer* observer = nullptr;
  Profile* profile = nullptr;
  Cache* cache = nullptr;
  Index memory = 0;            ///< the budget in bytes; 0 for get_default_memory_budget()
  Cluster* cluster = nullptr;  ///< other processes that share the work
};

/// Something that a node logged.
struct Remark {
  std::string node;
  int level = FOVEA_NOTE;
  std::string text;
};

/// The threads, messages and output files of one run. It changes nothing process-wide.
class Session : public host::Services {
 public:
  explicit Session(SessionOptions options);
  ~Session() override;

  const SessionOptions& options() const { return options_; }
  int threads() const override;
  const MemoryBudget& memory() const { return memory_; }
  /// Runs `work` so that the parallel work it starts uses this session's threads.
  void execute(const std::function<void()>& work);

  void note(std::string_view text);
  /// Notes that `path` was written, once it has its final name.
  void note_written(const fs::path& path, std::string_view suffix = "");
  /// Once, however many passes meet the same thing.
  void warning(std::string_view text);
  void report_progress(std::string_view task, Index done, Index total);

  /// What nodes have logged since the last call, other than notes.
  std::vector<Remark> take_remarks();

  /// Makes the run throw soon. Any thread may call it.
  void cancel() { cancelled_ = true; }
  /// Gives the files that nodes have written their final names.
  void commit_files();

  void log(std::string_view node, int level, std::string_view text) override;
  void progress(std::string_view node, Index done, Index total) override;
  void reserve(Index bytes) override { memory_.reserve(bytes); }
  void release(Index bytes) override { memory_.release(bytes); }
  bool cancelled() const override { return cancelled_; }
  void parallel_for(Index count, const std::function<void(Index)>& body) override;
  const char* output_file(std::string_view node, std::string_view suffix) override;
  const char* item_file(std::string_view node, std::string_view suffix) override;

 private:
  struct Arena;

  SessionOptions options_;
  std::unique_ptr<Arena> arena_;
  int threads_;  ///< asking the arena would race with its first use
  MemoryBudget memory_{options_.memory};
  std::atomic<bool> cancelled_ = false;
  std::mutex observer_mutex_;
  std::set<std::string, std::less<>> warned_;
  std::vector<Remark> remarks_;
  NodeFiles files_{options_.out};
};

}  // namespace fovea

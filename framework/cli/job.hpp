#pragma once

#include <memory>
#include <string>

#include "cli/arguments.hpp"
#include "cli/interrupts.hpp"
#include "cli/terminal.hpp"
#include "graph/load.hpp"

namespace fovea::cli {

std::shared_ptr<const Registry> open_registry(const Arguments& arguments);

using Loader = Graph (*)(const std::string& name, const LoadOptions& options);

/// Loads the command's subject with its `--set` and `--seed`, and prints what there is to note.
Graph load_subject(const Arguments& arguments, Loader loader, bool allow_subgraph = false);

/// The set-up that the commands which process images share: graph, threads, cache, Ctrl-C and
/// profile.
class Job {
 public:
  enum class Caching {
    none,
    unless_refused,
    at_least_within_the_run,  ///< if refused, in a temporary folder
  };

  /// Without a loader there is no graph.
  Job(const Arguments& arguments, Loader loader, Caching caching = Caching::none);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Prints the profile and writes the trace, if they were asked for. Only then do the files in
  /// --out replace those of an earlier run.
  void finish();
  void restart_profile() { profile_.clear_totals(); }
  double seconds() const { return seconds_since(start_); }

 private:
  struct ThreadLimit;
  class OwnCache;

  Clock::time_point start_ = Clock::now();
  const Arguments& arguments_;
  std::unique_ptr<ThreadLimit> thread_limit_;
  Profile profile_;
  std::unique_ptr<OwnCache> cache_;

 public:
  Graph graph;
  Terminal terminal;
  Session session;

 private:
  Interrupts interrupts_;
  OutputTransaction transaction_;
};

}  // namespace fovea::cli

// What training, evaluating and predicting share.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/gatherer.hpp"
#include "runtime/flow.hpp"

namespace fovea {

/// The items that failed, each named once however many passes meet it.
class Skipped {
 public:
  struct Entry {
    std::string name;
    std::string reason;
  };

  /// Warns, or throws in a strict session.
  void add(const Ticket& ticket, const std::string& reason, Session& session);
  /// These two are silent.
  void add(const Entry& entry) {
    if (names_.insert(entry.name).second) entries_.push_back(entry);
  }
  void merge(const Skipped& other) {
    for (const Entry& entry : other.entries_) add(entry);
  }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::set<std::string> names_;
};

/// Runs a pass with progress under the name `task`. Throws if every item fails.
void run_pass(const Program& program, const Feed& feed, const std::string& task, Skipped& skipped,
              const std::function<void(const Packet&)>& sink);

/// Adds the rows that are the program's result number `result`, if the item gave any.
void gather(const Program& program, const Packet& packet, std::size_t result,
            host::Gatherer& gatherer);

/// Creates every node once, so that a plugin or parameter at fault shows before any work.
void try_nodes(const Graph& graph, Session& session);

/// Throws UsageError if the graph has an estimator with no state.
void require_fitted(const Graph& graph, std::string_view remedy);

/// The nodes with no outputs, which write files: those that read truth, or those that do not.
/// They run only when the session has a folder for
/// them.
std::vector<NodeId> sinks_of(const Graph& graph, const Session& session, bool with_truth);

}  // namespace fovea

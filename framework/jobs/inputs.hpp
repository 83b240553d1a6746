#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/dataset.hpp"

namespace fovea {

/// The items at the paths given to `predict`, in order. A file whose suffix a stream node claims
/// gives its frames; the graph's source lists any other path.
class Inputs {
 public:
  Inputs(const Graph& graph, Session& session, const std::vector<std::string>& paths);

  explicit Inputs(const Dataset& data, Session& session)
      : session_(session), parts_{{data.path(), data}} {}

  /// Keeps block `index`, from 0, of `count` even blocks of the items. A stream counts as one item.
  void keep_shard(Index index, Index count);
  bool empty() const { return parts_.empty(); }
  bool has_stream() const;
  /// The feed refers to this object, and can be run once.
  Feed feed();

 private:
  struct Part {
    std::string path;
    std::optional<Dataset> listed{};
    const NodeType* stream = nullptr;
    std::string error{};  ///< why the path could not be listed

    Index size() const { return listed ? listed->size() : 1; }
  };

  Index size() const;
  Feed open(const Part& part);
  Feed open_stream(const Part& part);

  Session& session_;
  std::vector<Part> parts_;
  Index stream_count_ = 0;  ///< opened so far; the `stream_id` of the last one
};

}  // namespace fovea

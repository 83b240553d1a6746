#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "jobs/predict.hpp"

namespace fovea {

/// Writes every detection, those below their threshold too, in COCO's results format. Images and
/// classes have the ids that their data set gave them, or else their names.
class CocoResults {
 public:
  CocoResults(const Graph& graph, const fs::path& file) : graph_(graph), path_(file), file_(file) {}

  void add(const Ticket& ticket, const Value& boxes);
  void commit(Session& session);

 private:
  void read_ids(const Listing* listing);

  const Graph& graph_;
  fs::path path_;
  PendingFile file_;
  const char* separator_ = "[\n";
  const Listing* listing_ = nullptr;
  std::vector<std::string> image_ids_;
  std::map<std::string, std::string> class_ids_;
};

}  // namespace fovea

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fovea {
class Cluster;
}

namespace fovea::cli {

/// Everything that the command line can say. Each command reads its own part.
struct Arguments {
  std::string command;
  std::string subject;  ///< a graph, model, node, plugin or shell
  std::vector<std::string> paths;
  std::string train;
  std::string test;
  std::string output;
  double test_fraction = 0;
  int per_class = 0;
  int test_per_class = 0;

  std::string group_by;
  int repeats = 0;

  std::vector<std::string> grids;
  int random = 0;
  int folds = 5;
  std::string validation;
  std::string metric;
  bool curves = false;
  bool save_folds = false;
  bool no_cache = false;
  bool clear = false;

  std::vector<std::string> overrides;
  std::vector<std::string> plugin_paths;
  int threads = 0;
  std::int64_t memory = 0;
  bool mpi = false;
  Cluster* cluster = nullptr;  ///< with `mpi`, once it has started
  std::string shard;
  std::optional<std::uint64_t> seed;
  std::string out;
  std::string trace;
  bool json = false;
  bool strict = false;
  bool profile = false;

  std::vector<std::string> exports;
  bool csv = false;
  bool all_scores = false;
  bool counts = false;
  std::optional<double> min_score;
  std::string label;
  int steps = 12;
  double patch = 0.25;
  std::string detections;
  bool markdown = false;
  bool schema = false;
  std::string format;
  std::string kind = "vectors";
};

}  // namespace fovea::cli

// What a data set holds, and what is wrong with it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "jobs/dataset.hpp"
#include "jobs/pass.hpp"

namespace fovea {

struct Survey {
  struct Class {
    Index images = 0;
    Index boxes = 0;
  };
  struct Copies {
    std::vector<std::string> paths;
    bool labels_differ = false;
  };
  struct FaultyBox {
    std::string path;
    std::string label;
    std::string fault;
  };

  std::string format;
  Index items = 0;
  Index unlabelled = 0;
  std::map<std::string, Class> classes{};
  std::map<std::string, Index> pixel_kinds{};         ///< such as "8-bit colour"
  std::map<std::string, std::vector<float>> sides{};  ///< image_width and the like, each sorted
  Skipped unreadable{};
  std::vector<Copies> duplicates{};       ///< files with the same decoded pixels
  std::vector<Copies> near_duplicates{};  ///< groups that are not all duplicates of one image
  std::vector<FaultyBox> faulty_boxes{};
};

/// Reads and decodes every item. Only the graph's source runs.
Survey survey(const Graph& graph, const Dataset& data, Session& session);

}  // namespace fovea

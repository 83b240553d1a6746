// The .fovea file: a zip of a manifest, the resolved graph and tensors. See docs/model-files.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fovea/value.hpp"
#include "store/training_record.hpp"
#include "support/files.hpp"

namespace fovea {

struct ModelFile {
  std::string graph;  ///< YAML
  std::uint64_t seed = 0;
  std::vector<std::string> classes{};
  TrainingRecord training_record{};
  std::map<std::string, Value> states{};  ///< by node name
};

/// By its extension or its first bytes.
bool is_model_file(const fs::path& file);

/// Throws UsageError if writing a model there would destroy something else.
void refuse_to_overwrite_other_files(const std::string& output);

void write_model_file(const ModelFile& model, const fs::path& file);

/// Checks the format version, every checksum and every tensor's size.
ModelFile read_model_file(const fs::path& file);

}  // namespace fovea

// config.json and preprocessor_config.json, as timm and transformers write them.
#pragma once

#include <string>
#include <vector>

#include "networks/checkpoint.hpp"
#include "networks/preprocessing.hpp"

namespace fovea {

struct CheckpointConfig {
  /// Values that the files do not state keep their defaults.
  static CheckpointConfig read(Checkpoint& checkpoint);

  Preprocessing preprocessing;
  std::string architecture;                  ///< timm's name, or empty
  std::vector<std::string> model_arguments;  ///< the keys of timm's `model_args`
};

}  // namespace fovea

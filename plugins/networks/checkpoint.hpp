#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "fovea/value.hpp"
#include "networks/hub.hpp"

namespace fovea {

/// A file of weights and the files that accompany it, on disk or on Hugging Face. Only `update`
/// opens one, so a loaded model reads no file and downloads nothing.
class Checkpoint {
 public:
  /// `name` is a file, a directory that contains `default_file`, or a HubName.
  static std::unique_ptr<Checkpoint> open(const std::string& name, const char* default_file,
                                          const Context& context);
  Checkpoint() = default;
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  virtual ~Checkpoint() = default;

  /// Call this first: it determines the commit of the other files.
  virtual std::string read_weights(const FormatCheck& check_format) = 0;

  /// Reads `name` from the directory of the weights, or else from the root of their repository.
  virtual std::optional<std::string> read_config_file(const char* name,
                                                      const FormatCheck& check_format) = 0;

  /// Reads `length` bytes, or all, from `offset` on. `location` is untrusted, and must be in or
  /// below the directory of the weights.
  virtual std::string read_external_data(const std::string& location, std::uintmax_t offset,
                                         std::optional<std::uintmax_t> length) = 0;

  /// OWNER/MODEL@COMMIT/FILE, or "" for a local file.
  virtual std::string get_pinned_name() const { return ""; }

  /// The state tensor `source`, which records `get_pinned_name`. It is absent for a local file.
  Field make_source_field() const;
};

}  // namespace fovea

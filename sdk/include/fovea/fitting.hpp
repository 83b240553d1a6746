// The vocabulary of fitting: an estimator asks for a pass, and gets rows back.
#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

/// Columns that an item contributes to a pass. A column named "stream.column" belongs to that
/// stream, and one without a dot to the unnamed stream. A stream's columns are equally long.
/// Gathered streams gain an i64 column `item`: each row's position in the pass.
struct Rows {
  static constexpr const char* type = "fovea.rows/1";

  Rows() = default;
  Rows(std::initializer_list<Field> fields) : columns(fields) {}
  explicit Rows(std::vector<Field> fields) : columns(std::move(fields)) {}
  Value value() && { return {type, std::move(columns)}; }

  std::vector<Field> columns;
};

/// A request to see training items.
struct Pass {
  static constexpr const char* type = "fovea.pass/1";

  /// Thins one stream. Streams without a limit are kept whole.
  struct Limit {
    Index count = 0;
    /// False keeps a uniform sample. True keeps the rows with the highest f32 column `score` for
    /// each value of the i32 column `group`.
    bool top_per_group = false;
    std::string stream{};
  };

  Index items = 0;  ///< a random choice of this many, or 0 for all
  std::vector<Limit> limits{};

  Value value() const {
    std::vector<Field> fields{{"items", Tensor::scalar(items)}};
    for (const auto& [count, top, stream] : limits) {
      fields.push_back({(top ? "top:" : "sample:") + stream, Tensor::scalar(count)});
    }
    return {type, std::move(fields)};
  }
  static Pass from(const Value& value) {
    Pass pass;
    for (const auto& [key, tensor] : value.fields()) {
      const auto count = tensor.value<Index>();
      if (count < 0) throw Error("a pass cannot ask for ", count, " of '", key, "'");
      if (key == "items") {
        pass.items = count;
      } else {
        pass.limits.push_back({count, key.starts_with("top:"), key.substr(key.find(':') + 1)});
      }
    }
    return pass;
  }
};

/// What an estimator's `update` decided.
struct Fit {
  Value state;                 ///< saved in the model; `restore` receives it
  std::optional<Pass> next{};  ///< none when fitting is done
  Value working{};             ///< handed to the next `update`, and never saved
};

}  // namespace fovea

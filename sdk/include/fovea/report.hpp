#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

/// What a reducer found, or an estimator has learnt.
struct Report {
  static constexpr const char* type = "fovea.report/1";

  enum class Direction : int {
    unspecified,  ///< minimized if the name has "error", starts with "wrong" or ends with "loss"
    maximize,
    minimize,
  };
  struct Metric {
    std::string name;
    double value = 0;
    Direction direction = Direction::unspecified;  ///< in which `tune` optimizes it
    bool is_primary = false;                       ///< the default of `tune --metric`
  };
  enum class Look : int {
    plain,
    brief,     ///< also printed on the terminal, below the metrics
    heat_map,  ///< each cell shaded by its share of its row
    curves,    ///< each row is a line over the columns
  };
  struct Table {
    std::string name;
    std::vector<std::string> rows;
    std::vector<std::string> columns;
    Tensor cells;  ///< f64, rows x columns; NaN where a figure is undefined
    Look look = Look::plain;
  };
  /// Pictures with one name stand together.
  struct Picture {
    std::string name;
    std::string caption;
    Tensor pixels;  ///< as in Image
  };

  std::vector<Metric> metrics;
  std::vector<Table> tables;
  std::vector<Picture> pictures{};

  double metric(std::string_view name) const {
    for (const Metric& metric : metrics) {
      if (metric.name == name) return metric.value;
    }
    throw Error("there is no metric '", name, "'");
  }

  Value value() const {
    std::vector<Field> fields;
    for (const auto& [name, metric_value, direction, is_primary] : metrics) {
      fields.push_back({"metric:" + name, Tensor::scalar(metric_value)});
      if (direction != Direction::unspecified)
        fields.push_back({"direction:" + name, Tensor::scalar(static_cast<int>(direction))});
      if (is_primary) fields.push_back({"primary:" + name, Tensor::scalar(1)});
    }
    for (const Table& table : tables) {
      fields.push_back({"table:" + table.name, table.cells});
      fields.push_back({"rows:" + table.name, Tensor::of_texts(table.rows)});
      fields.push_back({"columns:" + table.name, Tensor::of_texts(table.columns)});
      fields.push_back({"look:" + table.name, Tensor::scalar(static_cast<int>(table.look))});
    }
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      fields.push_back({message("picture:", i), pictures[i].pixels});
      fields.push_back({message("texts:", i),
                        Tensor::of_texts(std::array{pictures[i].name, pictures[i].caption})});
    }
    return {type, std::move(fields)};
  }
  static Report from(const Value& value) {
    Report report;
    for (const auto& [key, tensor] : value.fields()) {
      const std::string name = key.substr(key.find(':') + 1);
      if (key.starts_with("metric:")) {
        const Tensor direction = value.find("direction:" + name);
        report.metrics.push_back(
            {name, tensor.value<double>(),
             direction ? static_cast<Direction>(direction.value<int>()) : Direction::unspecified,
             static_cast<bool>(value.find("primary:" + name))});
      }
      if (key.starts_with("table:")) {
        const auto rows = value["rows:" + name].texts();
        const auto columns = value["columns:" + name].texts();
        report.tables.push_back(
            {name, rows, columns,
             expect(value, key, {DType::f64}, {std::ssize(rows), std::ssize(columns)}),
             value.find("look:" + name) ? static_cast<Look>(value["look:" + name].value<int>())
                                        : Look::plain});
      }
      if (key.starts_with("picture:")) {
        const auto texts = value["texts:" + name].texts();
        report.pictures.push_back({texts.at(0), texts.at(1), tensor});
      }
    }
    return report;
  }
};

}  // namespace fovea

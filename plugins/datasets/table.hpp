#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

struct TableRow {
  int number = 0;                  ///< from 1, as a spreadsheet counts
  std::vector<std::string> cells;  ///< without blanks around them

  /// Empty past the row's end.
  std::string cell(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
};

/// The rows of CSV text that are not empty, up to the first with a faulty quote.
struct Table {
  Table(std::string_view text, char delimiter);

  std::vector<TableRow> rows;
  int broken_row = 0;  ///< where a quote is out of place or not closed, if anywhere
};

}  // namespace fovea

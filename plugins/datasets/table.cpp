#include "datasets/table.hpp"

#include <csv.h>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "datasets/text_lines.hpp"

namespace fovea {
namespace {

struct Reader {
  std::vector<TableRow>& rows;
  TableRow row{1, {}};
  bool after_return = false;
};

void end_cell(void* text, std::size_t size, void* data) {
  static_cast<Reader*>(data)->row.cells.emplace_back(
      trimmed({static_cast<const char*>(text), size}));
}

void end_row(int ending, void* data) {
  Reader& reader = *static_cast<Reader*>(data);
  const bool ends_crlf = std::exchange(reader.after_return, ending == '\r') && ending == '\n' &&
                         reader.row.cells.empty();
  if (ends_crlf) return;
  while (!reader.row.cells.empty() && reader.row.cells.back().empty()) reader.row.cells.pop_back();
  if (!reader.row.cells.empty()) reader.rows.push_back(reader.row);
  reader.row = {reader.row.number + 1, {}};
}

}  // namespace

Table::Table(std::string_view text, char delimiter) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser, delimiter);
  csv_set_space_func(&parser, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  Reader reader{rows};
  if (csv_parse(&parser, text.data(), text.size(), end_cell, end_row, &reader) != text.size() ||
      csv_fini(&parser, end_cell, end_row, &reader) != 0)
    broken_row = reader.row.number;
  const bool is_out_of_memory = csv_error(&parser) == CSV_ENOMEM;
  csv_free(&parser);
  if (is_out_of_memory) throw std::bad_alloc();
}

}  // namespace fovea

#include "datasets/csv.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "datasets/file_list.hpp"
#include "datasets/table.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;
using ColumnNames = std::initializer_list<std::string_view>;

// In order of preference.
const ColumnNames path_names{"path",      "filepath", "imagepath", "file", "filename", "image",
                             "imagename", "img",      "imageid",   "name", "id"};
const ColumnNames list_names{"labels", "tags", "classes", "categories"};
const ColumnNames label_names{"label", "class", "classname", "category", "target"};

/// Lower case, without blanks, dashes and underscores.
std::string key_of(const std::string& heading) {
  std::string key = lower_case(heading);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return key;
}

std::optional<std::size_t> column_named(const TableRow& header, ColumnNames names) {
  for (const std::string_view name : names) {
    const auto has_name = [&](const std::string& cell) { return key_of(cell) == name; };
    const auto found = std::find_if(header.cells.begin(), header.cells.end(), has_name);
    if (found == header.cells.end()) continue;
    if (std::any_of(found + 1, header.cells.end(), has_name))
      throw Error("row ", header.number, " has two columns named '", *found, "'");
    return found - header.cells.begin();
  }
  return std::nullopt;
}

/// The rows below the header, and the header, which has no cells if the file has none.
struct Sheet {
  TableRow header;
  Table table;
};

/// The header is the first row that names a column of paths, under the delimiter that gives it the
/// most columns. Without one, the first cell must be an image.
Sheet read_sheet(const fs::path& file, const std::string& text) {
  constexpr std::size_t most_title_rows = 20;
  std::optional<Sheet> best;
  std::size_t most_columns = 0;
  for (const char delimiter : {',', ';', '\t'}) {
    Table table(text, delimiter);
    std::vector<TableRow>& rows = table.rows;
    const auto starts_data = [&](const TableRow& row) {
      return column_named(row, path_names) || is_image_file(file.parent_path() / row.cells[0]);
    };
    const auto end = rows.begin() + std::min(rows.size(), most_title_rows);
    const auto first = std::find_if(rows.begin(), end, starts_data);
    if (first == end || first->cells.size() <= most_columns) continue;
    most_columns = first->cells.size();
    const bool is_header =
        column_named(*first, path_names) && !is_image_file(file.parent_path() / first->cells[0]);
    const TableRow header = is_header ? *first : TableRow();
    if (!is_header && first != rows.begin()) continue;
    rows.erase(rows.begin(), first + (is_header ? 1 : 0));
    best = {header, std::move(table)};
  }
  if (!best) throw Error("found no column of images. Name one 'path', and the classes' 'label'");
  if (best->table.broken_row > 0)
    throw Error("row ", best->table.broken_row, " has a quote that is out of place or not closed");
  return *best;
}

/// Undoes the apostrophe that keeps a spreadsheet from running a cell as a formula.
std::string unguarded(const std::string& cell) {
  return cell.size() > 1 && cell[0] == '\'' &&
                 std::string_view("=+-@").find(cell[1]) != std::string_view::npos
             ? cell.substr(1)
             : cell;
}

/// Which columns hold the labels, and how.
class LabelColumns {
 public:
  LabelColumns(const Sheet& sheet, std::size_t paths)
      : header_(sheet.header),
        paths_(paths),
        column_(column_named(header_, list_names)),
        lists_(column_.has_value()) {
    if (!column_) column_ = column_named(header_, label_names);
    if (column_) return;
    std::size_t columns = header_.cells.size();
    for (const TableRow& row : sheet.table.rows) columns = std::max(columns, row.cells.size());
    if (columns == 2) column_ = 1 - paths;
    if (columns <= 2 || header_.cells.empty()) return;
    for (auto row = sheet.table.rows.begin(); row != sheet.table.rows.end() && not_a_flag.empty();
         ++row)
      not_a_flag = other_than_flags(*row);
    flags_ = not_a_flag.empty();
  }

  std::string not_a_flag;  ///< why the columns are not one for each class

  bool exist() const { return column_ || flags_; }
  /// Whether an image with no label is known to show none of the classes, or just not labelled yet.
  bool are_complete() const { return lists_ || flags_; }

  std::vector<std::string> labels_in(const TableRow& row) const {
    std::vector<std::string> labels;
    for (std::size_t k = 0; flags_ && k < row.cells.size(); ++k) {
      if (k != paths_ && flag_in(row.cells[k]) == 1) labels.push_back(header_.cell(k));
    }
    const std::string cell = column_ ? unguarded(row.cell(*column_)) : "";
    for (std::size_t start = 0; start < cell.size();) {
      const std::size_t end =
          std::min(cell.find_first_of(lists_ ? ";|," : ";|", start), cell.size());
      const std::string_view label = trimmed(std::string_view(cell).substr(start, end - start));
      if (!label.empty()) labels.emplace_back(label);
      start = end + 1;
    }
    return labels;
  }

 private:
  static std::optional<double> flag_in(const std::string& cell) {
    const std::string word = lower_case(cell);
    if (word.empty() || word == "false" || word == "no") return 0;
    return word == "true" || word == "yes" ? 1 : number_in(word);
  }
  std::string other_than_flags(const TableRow& row) const {
    for (std::size_t k = 0; k < row.cells.size(); ++k) {
      if (k != paths_ &&
          (header_.cell(k).empty() || (flag_in(row.cells[k]) != 0 && flag_in(row.cells[k]) != 1))) {
        return message(". Columns for each class hold only 0 or 1, and row ", row.number, " has '",
                       row.cells[k], "' under '", header_.cell(k), "'");
      }
    }
    return "";
  }

  const TableRow& header_;
  std::size_t paths_;
  std::optional<std::size_t> column_;
  bool lists_;
  bool flags_ = false;
};

/// The group of each row, by row number. Unless the column also holds the paths or the labels, it
/// is removed, so that it is not read as a label column.
std::map<int, std::string> take_groups(Sheet& sheet, const CsvOptions& options,
                                       const Context& context) {
  const std::string name = options.with_classes ? options.group_column : "";
  const auto column = column_named(sheet.header, {name.empty() ? "group" : key_of(name)});
  const auto has_group = [&](const TableRow& row) { return !row.cell(*column).empty(); };
  if (!name.empty() && !(column && std::ranges::any_of(sheet.table.rows, has_group))) {
    std::string problem = message("group_column is '", name, "', but ");
    if (column)
      problem += "that column is empty";
    else if (sheet.header.cells.empty())
      problem += "the table has no header";
    else
      problem += "the columns are " + format_list(sheet.header.cells);
    if (options.requires_groups) throw Error(problem);
    context.note(problem + "; the table is not split, so it needs no groups");
  }
  // Beside the paths alone, a column named 'group' holds the classes.
  if (!column || (name.empty() && sheet.header.cells.size() == 2)) return {};
  const bool has_second_role =
      !name.empty() &&
      std::ranges::any_of(std::array{path_names, list_names, label_names}, [&](ColumnNames names) {
        return column == column_named(sheet.header, names);
      });
  std::map<int, std::string> groups;
  const auto take = [&](TableRow& row) {
    groups[row.number] = row.cell(*column);
    if (!has_second_role && *column < row.cells.size())
      row.cells.erase(row.cells.begin() + static_cast<Index>(*column));
  };
  take(sheet.header);
  std::for_each(sheet.table.rows.begin(), sheet.table.rows.end(), take);
  return groups;
}

/// What all the rows of one image say.
struct Entry {
  void add(const std::vector<std::string>& more, const std::string& row_group, int row) {
    labels.insert(more.begin(), more.end());
    if (!group.empty() && !row_group.empty() && row_group != group)
      throw Error("row ", row, " puts an image in a second group");
    if (group.empty()) group = row_group;
  }

  std::set<std::string> labels;
  std::string group;
};

/// Images also lie in a folder that is named after the table, or in "images".
std::string image_path(const std::string& written, const fs::path& file) {
  for (const fs::path& folder :
       {file.parent_path(), file.parent_path() / file.stem(), file.parent_path() / "images"}) {
    std::error_code absent;
    if (const fs::path path = locate(written, folder); fs::exists(path, absent)) return path;
  }
  return file.parent_path() / written;
}

/// They may be meant, as 'a' and 'A' are among letters.
void warn_of_like_names(const Listing& listing, const Context& context) {
  std::map<std::string, std::string> by_key;
  for (const std::string& name : listing.classes.texts()) {
    std::string key = key_of(name);
    std::erase(key, '.');
    const auto [entry, is_new] = by_key.emplace(key, name);
    if (!is_new)
      context.warn(message("'", entry->second, "' and '", name, "' count as two classes"));
  }
}

Listing list_sheet(const fs::path& file, const std::string& text, const CsvOptions& options,
                   const Context& context) {
  Sheet sheet = read_sheet(file, text);
  const std::map<int, std::string> groups = take_groups(sheet, options, context);
  const std::size_t paths = column_named(sheet.header, path_names).value_or(0);
  const LabelColumns columns(sheet, paths);
  if (options.needs_classes && !columns.exist())
    throw Error("found no column of classes. Name one 'label' or, for several an image, 'labels'",
                columns.not_a_flag);
  ListingBuilder builder;
  std::map<std::string, Entry> images;
  for (const TableRow& row : sheet.table.rows) {
    if (row.cells == sheet.header.cells) continue;  // as in files that were joined
    if (row.cell(paths).empty()) throw Error("row ", row.number, " names no image");
    if (!sheet.header.cells.empty() && row.cells.size() > sheet.header.cells.size()) {
      throw Error("row ", row.number, " has ", row.cells.size(), " cells and the header has ",
                  sheet.header.cells.size(), ". Put quotes around a cell that holds the delimiter");
    }
    const std::string path = image_path(unguarded(row.cell(paths)), file);
    const std::vector<std::string> labels = columns.labels_in(row);
    if (!options.with_classes)
      builder.add(path);
    else
      images[path].add(labels, groups.contains(row.number) ? groups.at(row.number) : "",
                       row.number);
  }
  std::vector<std::string> unlabelled;
  std::vector<std::string> listed_groups;
  for (const auto& [path, entry] : images) {
    const std::set<std::string>& labels = entry.labels;
    if (labels.empty() && options.needs_classes && !columns.are_complete()) {
      unlabelled.push_back(path);
      continue;
    }
    builder.add(path, std::vector(labels.begin(), labels.end()));
    listed_groups.push_back(entry.group);
  }
  if (!unlabelled.empty())
    context.warn(message("left out images that have no label in ", file.string(), ": ",
                         unlabelled.size(), ", such as ", unlabelled[0]));
  return std::move(builder).finish({{"groups", Tensor::of_texts(listed_groups)}});
}

}  // namespace

Listing read_csv(const fs::path& file, const CsvOptions& options, const Context& context) {
  const std::string text = read_text(file);
  return call_with_file_name(file, [&] {
    Listing listing = list_sheet(file, text, options, context);
    warn_of_like_names(listing, context);
    return listing;
  });
}

bool is_csv_file(const fs::path& file) {
  const std::string suffix = lower_case(file.extension());
  return (suffix == ".csv" || suffix == ".tsv") && !fs::is_directory(file);
}

}  // namespace fovea

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <ranges>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "datasets/label_files.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& file, const Line& line, std::string_view problem) {
  throw Error(file.string(), ":", line.number, ": ", problem, ": ", line.text.substr(0, 80));
}

/// Empty unless all are numbers.
std::vector<double> numbers_in(std::span<const std::string_view> fields) {
  std::vector<double> numbers;
  for (const std::string_view field : fields) {
    const auto number = number_in(field);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// The class and the box of a YOLO row.
constexpr std::size_t box_column_count = 5;

/// Whether triples of x, y and a visibility flag follow the box, in a row that cannot be a polygon.
bool has_visibility_flags(std::span<const double> row) {
  if (row.size() <= box_column_count || (row.size() - box_column_count) % 3 != 0) return false;
  auto flags = row.subspan(box_column_count + 2) | std::views::stride(3);
  return std::ranges::all_of(flags,
                             [](double flag) { return flag == 0 || flag == 1 || flag == 2; }) &&
         (row.size() % 2 == 0 || std::ranges::contains(flags, 2.0));
}

/// Reads a long row as a box and keypoints of `dimension` values. Returns -1 if the box leaves the
/// image or a keypoint leaves the box, 0 if the row is as plausible as a polygon, and otherwise 1.
int score_as_pose(std::span<const double> row, std::size_t dimension) {
  constexpr double margin = 0.02;
  const auto is_in_box = [&](double x, double y) {
    return std::abs(x - row[1]) <= 0.55 * row[3] + margin &&
           std::abs(y - row[2]) <= 0.55 * row[4] + margin;
  };
  if ((row.size() - box_column_count) % dimension != 0 ||
      std::abs(row[1] - 0.5) + row[3] / 2 > 0.5 + margin ||
      std::abs(row[2] - 0.5) + row[4] / 2 > 0.5 + margin) {
    return -1;
  }
  for (std::size_t i = box_column_count; i < row.size(); i += dimension) {
    const bool is_absent = row[i] <= 0 && row[i + 1] <= 0;
    if (!is_absent && !is_in_box(row[i], row[i + 1])) return -1;
  }
  // In a polygon, the width and height would be the second vertex, which lies among the others.
  return is_in_box(row[3], row[4]) ? 0 : 1;
}

}  // namespace

std::vector<TextBox> read_text_boxes(const fs::path& file, bool with_scores) {
  const std::size_t count = with_scores ? 5 : 4;
  std::vector<TextBox> boxes;
  for (const Line& line : read_lines(file)) {
    std::vector<std::string_view> fields = fields_of(line.text);
    if (fields.empty() || line.text.starts_with('#')) continue;
    const bool difficult = fields.back() == "difficult";
    if (difficult) fields.pop_back();
    const std::vector<double> v =
        fields.size() > count ? numbers_in(std::span(fields).last(count)) : std::vector<double>();
    // A further number would otherwise be read as the end of the class's name.
    if (v.empty() || (fields.size() > count + 1 && number_in(fields[fields.size() - count - 1]))) {
      refuse(file, line,
             with_scores ? "expected 'class score x1 y1 x2 y2'" : "expected 'class x1 y1 x2 y2'");
    }
    const std::string_view last_word = fields[fields.size() - count - 1];
    const double* corners = &v[count - 4];
    if (std::all_of(corners, corners + 4, [](double value) { return value > 0 && value < 1; })) {
      refuse(file, line, "expected corners in pixels, not shares of the image");
    }
    boxes.push_back({Annotation::of_pixels({fields[0].begin(), last_word.end()}, corners[0],
                                           corners[1], corners[2], corners[3]),
                     v[0]});
    if (difficult) boxes.back().box.flags |= Boxes::difficult;
  }
  return boxes;
}

AnnotatedImage read_yolo(const fs::path& file, const YoloSchema& schema) {
  const auto& [names, keypoint_value_count] = schema;
  AnnotatedImage image{.relative = true};
  for (const Line& line : read_lines(file)) {
    if (line.text.starts_with('#')) continue;
    std::vector<double> v = numbers_in(fields_of(line.text));
    if (keypoint_value_count > 0 && v.size() > box_column_count &&
        v.size() != box_column_count + keypoint_value_count) {
      refuse(file, line,
             message("the row has ", v.size(), " numbers; expected a class, a box and ",
                     keypoint_value_count, " keypoint values"));
    }
    if (v.size() > box_column_count && (keypoint_value_count > 0 || has_visibility_flags(v)))
      v.resize(box_column_count);
    if (v.size() < 5 || v.size() % 2 == 0 || v[0] < 0 || v[0] > 1e9 || v[0] != std::floor(v[0])) {
      refuse(file, line, "expected 'class x y width height', or a class and a polygon");
    }
    if (std::any_of(v.begin() + 1, v.end(), [](double value) { return std::abs(value) > 2; })) {
      refuse(file, line, "YOLO's numbers are shares of the image, from 0 to 1");
    }
    const auto number = static_cast<int>(v[0]);
    if (!names.empty() && !names.contains(number))
      refuse(file, line, message("the ", names.size(), " class names have no number ", number));
    const std::string label = names.empty() ? message(number) : names.at(number);
    image.boxes.push_back(v.size() > 5
                              ? Annotation::around(label, std::span(v).subspan(1))
                              : Annotation::between(label, v[1] - v[3] / 2, v[2] - v[4] / 2,
                                                    v[1] + v[3] / 2, v[2] + v[4] / 2));
  }
  return image;
}

std::size_t infer_keypoint_value_count(std::span<const fs::path> files) {
  std::set<std::size_t> value_counts;
  int score_2d = 0;
  int score_3d = 0;
  for (const fs::path& file : files) {
    for (const Line& line : read_lines(file)) {
      const std::vector<double> row = numbers_in(fields_of(line.text));
      if (row.size() <= box_column_count) continue;
      value_counts.insert(row.size() - box_column_count);
      score_2d += score_as_pose(row, 2);
      score_3d += has_visibility_flags(row) ? 1 : score_as_pose(row, 3);
    }
  }
  return value_counts.size() == 1 && std::max(score_2d, score_3d) > 0 ? *value_counts.begin() : 0;
}

}  // namespace fovea

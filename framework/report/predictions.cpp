#include "report/predictions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>

#include "report/text.hpp"
#include "support/json.hpp"

namespace fovea {
namespace {

/// The double whose shortest spelling is that of the float, so that JSON has no false digits.
double widened(float value) {
  const std::string digits = fmt::to_string(value);
  double wide = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), wide);
  return wide;
}

/// To a hundredth of a pixel.
double rounded(double value) {
  return std::round(value * 100) / 100;
}

std::array<double, 4> corners_of(const Detection& box) {
  return {rounded(box.x1), rounded(box.y1), rounded(box.x2), rounded(box.y2)};
}

std::string json_line(const PredictionFormat& format, const Predicted& predicted) {
  const Prediction& prediction = predicted.prediction;
  Json json{{"path", predicted.ticket.name}};
  if (predicted.ticket.frame >= 0) json["frame"] = predicted.ticket.frame;
  if (!predicted.error.empty())
    json["error"] = predicted.error;
  else if (format.boxes)
    json["boxes"] = Json::array();
  for (const Detection& box : prediction.boxes) {
    json["boxes"].push_back(
        {{"label", box.label}, {"score", widened(box.score)}, {"box", corners_of(box)}});
    for (std::size_t i = 0; i < box.outline.size(); i += 2)
      json["boxes"].back()["outline"].push_back(
          {rounded(box.outline[i]), rounded(box.outline[i + 1])});
  }
  if (prediction.labels) json["labels"] = *prediction.labels;
  if (!prediction.label.empty()) {
    json["label"] = prediction.label;
    json["score"] = widened(prediction.score);
    if (!prediction.is_class) json["is_class"] = false;
  }
  for (std::size_t i = 0; format.all_scores && i < prediction.scores.size(); ++i) {
    json["scores"][format.classes[i]] = widened(prediction.scores[i]);
  }
  return json_text(json) + "\n";
}

/// Several labels are joined as a CSV data set has them.
std::string label_text(const Prediction& prediction) {
  return prediction.labels && prediction.is_class
             ? fmt::to_string(fmt::join(*prediction.labels, ";"))
             : prediction.label;
}

/// `cells` starts with a comma.
std::string csv_row(const PredictionFormat& format, const Predicted& predicted,
                    const std::string& cells) {
  std::string row = csv_cell(predicted.ticket.name);
  if (format.frames) row += predicted.ticket.frame < 0 ? "," : message(",", predicted.ticket.frame);
  const std::string truth =
      format.truth ? "," + csv_cell(fmt::to_string(fmt::join(predicted.truth, ";"))) : "";
  return message(row, cells, truth, ",", csv_cell(predicted.error), "\n");
}

std::string label_cells(const PredictionFormat& format, const Prediction& prediction) {
  const bool scored = !prediction.scores.empty();
  std::string cells =
      prediction.label.empty()
          ? ",,"
          : fmt::format(",{},{}", csv_cell(label_text(prediction)), prediction.score);
  for (std::size_t i = 0; format.all_scores && i < format.classes.size(); ++i) {
    cells += scored ? fmt::format(",{}", prediction.scores[i]) : ",";
  }
  return cells;
}

/// An image with no box still gets a row.
std::string box_rows(const PredictionFormat& format, const Predicted& predicted) {
  std::string rows;
  for (const Detection& box : predicted.prediction.boxes) {
    rows += csv_row(
        format, predicted,
        fmt::format(",{},{},{}", csv_cell(box.label), box.score, fmt::join(corners_of(box), ",")));
  }
  return rows.empty() ? csv_row(format, predicted, ",,,,,,") : rows;
}

/// A failed image has empty cells, since zeros would be a claim.
std::string count_cells(const PredictionFormat& format, const Predicted& predicted) {
  const auto& boxes = predicted.prediction.boxes;
  std::string cells;
  for (const std::string& name : format.classes) {
    const auto count = std::count_if(boxes.begin(), boxes.end(),
                                     [&](const Detection& box) { return box.label == name; });
    cells += predicted.error.empty() ? message(",", count) : ",";
  }
  return cells;
}

std::string text_line(const PredictionFormat& format, const Predicted& predicted) {
  const Prediction& prediction = predicted.prediction;
  std::string line = printable(predicted.ticket.label());
  if (!predicted.error.empty()) return line + "\t\t\tskipped: " + printable(predicted.error) + "\n";
  if (!prediction.label.empty())
    line += fmt::format("\t{}\t{:.4f}", printable(label_text(prediction)), prediction.score);
  for (std::size_t i = 0; format.all_scores && i < prediction.scores.size(); ++i) {
    line += fmt::format("\t{}={:.4f}", printable(format.classes[i]), prediction.scores[i]);
  }
  for (const Detection& box : prediction.boxes) {
    line += box.label.empty() ? "\t" : fmt::format("\t{} {:.2f} ", printable(box.label), box.score);
    line += fmt::format("[{:.0f}]", fmt::join(corners_of(box), " "));
  }
  return line + "\n";
}

}  // namespace

std::string PredictionFormat::header() const {
  if (style == Style::text || style == Style::json) return "";
  std::string names = frames ? "path,frame" : "path";
  if (style == Style::csv) names += boxes ? ",label,score,x1,y1,x2,y2" : ",label,score";
  for (const std::string& name : classes) {
    if (style == Style::counts)
      names += "," + csv_cell(name);
    else if (all_scores && !boxes)
      names += "," + csv_cell("score:" + name);
  }
  return names + (truth ? ",truth,error\n" : ",error\n");
}

std::string PredictionFormat::lines(const Predicted& predicted) const {
  switch (style) {
    case Style::json:
      return json_line(*this, predicted);
    case Style::counts:
      return csv_row(*this, predicted, count_cells(*this, predicted));
    case Style::csv:
      return boxes ? box_rows(*this, predicted)
                   : csv_row(*this, predicted, label_cells(*this, predicted.prediction));
    default:
      return text_line(*this, predicted);
  }
}

}  // namespace fovea

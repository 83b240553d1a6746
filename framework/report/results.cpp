#include "report/results.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "report/text.hpp"
#include "support/installation.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

std::string count_text(Index items, const Skipped& skipped, const char* consequence) {
  const std::size_t count = skipped.entries().size();
  return counted(items, "image") +
         (count > 0 ? fmt::format(", {} skipped{}", count, consequence) : "");
}

Json count_json(Index items, const Skipped& skipped) {
  Json files = Json::array();
  for (const auto& [name, reason] : skipped.entries())
    files.push_back({{"path", name}, {"reason", reason}});
  return {{"items", items}, {"skipped", files.size()}, {"skipped_files", files}};
}

Json table_json(const Report::Table& table) {
  Json cells = Json::array();
  const auto matrix = table.cells.matrix<double>();
  for (Index row = 0; row < matrix.rows; ++row) {
    Json& line = cells.emplace_back(Json::array());
    for (const double cell : matrix.row(row)) {
      const bool is_count = cell == std::trunc(cell) && std::abs(cell) < 1e15;
      line.push_back(is_count ? Json(static_cast<Index>(cell)) : Json(cell));
    }
  }
  return {{"rows", table.rows}, {"columns", table.columns}, {"cells", cells}};
}

std::string table_text(const Report::Table& table) {
  std::size_t width = std::max<std::size_t>(21, table.name.size());
  for (const std::string& row : table.rows) width = std::max(width, row.size());
  std::string text = fmt::format("\n{:<{}}", printable(table.name), width);
  for (const std::string& column : table.columns) text += fmt::format(" {:>12}", printable(column));
  const auto cells = table.cells.matrix<double>();
  for (Index row = 0; row < cells.rows; ++row) {
    text += fmt::format("\n{:<{}}", printable(table.rows[row]), width);
    for (const double cell : cells.row(row)) text += fmt::format(" {:>12}", figure_text(cell));
  }
  return text + "\n";
}

Json training_json(const Training& training) {
  Json json = count_json(training.items, training.skipped);
  json["from_cache"] = training.recalled;
  json["fitted_on_training_data"] = training.fitted_on_training_data;
  json["fits"] = Json::array();
  for (const auto& [node, converged, how] : training.fits)
    json["fits"].push_back({{"node", node}, {"converged", converged}, {"how", how}});
  return json;
}

std::string describe_seen_images(const Overlap& overlap) {
  std::string count = counted(overlap.seen_in_training, "image");
  if (overlap.has_training_metrics) return count + "; these are training metrics";
  return overlap.excluded_count > 0 ? count + ", excluded from the metrics" : count;
}

/// A mean over folds has its deviation.
std::string format_metric(const Report::Metric& metric, const Results& results) {
  const bool is_mean = results.ranking && results.ranking->finalists.empty();
  const double deviation =
      is_mean ? Spread(results.ranking->candidates[0].trials.scores(metric.name)).deviation : NAN;
  return std::isnan(deviation) ? fmt::format("{:.4f}", metric.value)
                               : fmt::format("{:.4f} ± {:.4f}", metric.value, deviation);
}

}  // namespace

std::vector<Report::Table> Results::tables() const {
  std::vector<Report::Table> all = ranking ? ranking->tables() : std::vector<Report::Table>();
  if (evaluation)
    all.insert(all.end(), evaluation->report.tables.begin(), evaluation->report.tables.end());
  return all;
}

std::string figure_text(double value) {
  if (std::isnan(value)) return "-";
  return value == std::trunc(value) && std::abs(value) < 1e15 ? message(std::llround(value))
                                                              : fmt::format("{:#.4g}", value);
}

std::string results_text(const Results& results) {
  std::string text;
  const auto line = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:<21} {}\n", printable(name), value);
  };
  if (const auto& training = results.training) {
    line("trained on", count_text(training->items, training->skipped, ""));
    for (const Conclusion& fit : training->fits) line("fitted " + fit.node, printable(fit.text()));
    if (!training->recalled.empty())
      line("from the cache", printable(fmt::to_string(fmt::join(training->recalled, ", "))));
    for (const std::string& node : training->fitted_on_training_data)
      line("fitted " + node, "on training data, since no image could be held out");
  }
  if (const auto& evaluation = results.evaluation) {
    line("evaluated on",
         count_text(evaluation->items, evaluation->skipped, " and counted as wrong"));
    const Overlap& overlap = evaluation->overlap;
    if (overlap.seen_in_training > 0) line("seen in training", describe_seen_images(overlap));
    if (overlap.near_duplicate_count > 0)
      line("near-duplicates", message(overlap.near_duplicate_count, " of training images"));
    for (const Report::Metric& metric : evaluation->report.metrics)
      line(metric.name, format_metric(metric, results));
  }
  line("seconds", fmt::format("{:.1f}", results.seconds));
  for (const Report::Table& table : results.tables()) {
    const bool is_own_curve =
        results.ranking && host::index_of(results.ranking->curves, table.name);
    if (table.look == Report::Look::brief || is_own_curve) text += table_text(table);
  }
  return text;
}

std::string results_json(const Results& results) {
  const auto& [training, evaluation, ranking, mistakes, seconds, seed] = results;
  Json json;
  if (evaluation) json = count_json(evaluation->items, evaluation->skipped);
  if (training) (evaluation ? json["training"] : json) = training_json(*training);
  json.update({{"seconds", seconds}, {"seed", seed}, {"version", version()}});
  if (ranking) ranking->add_to(json);
  if (evaluation) {
    const Overlap& overlap = evaluation->overlap;
    json.update({{"seen_in_training", overlap.seen_in_training},
                 {"excluded_from_metrics", overlap.excluded_count},
                 {"training_metrics", overlap.has_training_metrics},
                 {"near_duplicates", overlap.near_duplicate_count},
                 {"shared_groups", overlap.shared_groups},
                 {"untested_classes", overlap.untested_classes}});
    json["metrics"] = Json::object();
    json["tables"] = Json::object();
    for (const Report::Metric& metric : evaluation->report.metrics)
      json["metrics"][metric.name] = metric.value;
    for (const Report::Table& table : results.tables())
      json["tables"][table.name] = table_json(table);
  }
  return json_text(json) + "\n";
}

}  // namespace fovea

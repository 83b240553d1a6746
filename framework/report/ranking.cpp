#include "report/ranking.hpp"

#include <cmath>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace fovea {

std::vector<Report::Table> Ranking::tables() const {
  std::vector<Report::Table> all;
  const auto add = [&](std::string name, std::vector<std::string> rows,
                       std::vector<std::string> columns, std::vector<double> cells) {
    const Shape shape{std::ssize(rows), std::ssize(columns)};
    if (!rows.empty())
      all.push_back({std::move(name), std::move(rows), std::move(columns),
                     Tensor::of(std::move(cells), shape), Report::Look::brief});
  };
  std::vector<std::string> rows;
  std::vector<double> cells;
  for (const Candidate& each : candidates) {
    rows.push_back(each.label());
    cells.insert(cells.end(), {each.score.mean, each.score.deviation,
                               each.error.empty() ? each.trials.seconds : NAN,
                               each.error.empty() ? each.trials.model_bytes / 1e6 : NAN});
  }
  add(metric + " on held-out images", std::exchange(rows, {}),
      {"mean", "deviation", "seconds", "model MB"}, std::exchange(cells, {}));
  for (const auto& [label, score, interval, difference, around] : finalists) {
    rows.push_back(label);
    cells.insert(cells.end(),
                 {score, interval.first, interval.second, difference, around.first, around.second});
  }
  add(metric + " on the test set", rows,
      {"score", "95% from", "to", "less first", "95% from", "to"}, cells);
  all.insert(all.end(), curves.begin(), curves.end());
  return all;
}

void Ranking::add_to(Json& json) const {
  json["metric"] = metric;
  json["direction"] =
      candidates[0].direction == Report::Direction::minimize ? "minimize" : "maximize";
  json["best"] = {{"graph", candidates[0].name}, {"settings", candidates[0].settings}};
  for (const Report::Metric& each : candidates[0].trials.means())
    json["deviations"][each.name] = Spread(candidates[0].trials.scores(each.name)).deviation;
  for (const Candidate& each : candidates) {
    Json& line =
        json["candidates"].emplace_back(Json{{"graph", each.name}, {"settings", each.settings}});
    if (!each.error.empty())
      line["error"] = each.error;
    else
      line.update({{"mean", each.score.mean},
                   {"deviation", each.score.deviation},
                   {"scores", each.trials.scores(metric)},
                   {"seconds", each.trials.seconds},
                   {"model_bytes", std::llround(each.trials.model_bytes)}});
  }
  for (const Finalist& each : finalists) {
    json["finalists"].push_back({{"candidate", each.label},
                                 {"score", each.score},
                                 {"interval", each.interval},
                                 {"difference", each.difference},
                                 {"difference_interval", each.difference_interval}});
  }
}

}  // namespace fovea

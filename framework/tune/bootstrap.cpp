#include "tune/bootstrap.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"

namespace fovea {

std::vector<double> bootstrap(const Graph& graph, const Evaluation& evaluation,
                              const std::vector<std::vector<Index>>& groups,
                              const std::string& metric, Session& session) {
  std::vector<double> values(400, NAN);
  session.parallel_for(std::ssize(values), [&](Index draw) {
    if (session.cancelled()) throw Error("cancelled");
    Random random(mix(mix(graph.seed, "bootstrap"), draw));
    std::vector<Index> drawn;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const std::vector<Index>& group = groups[random.below(std::ssize(groups))];
      drawn.insert(drawn.end(), group.begin(), group.end());
    }
    std::vector<Value> gathered;
    for (const std::vector<Value>& rows : evaluation.rows) {
      host::Gatherer gatherer(Pass{});
      for (Index i = 0; i < std::ssize(drawn); ++i) gatherer.add(rows[drawn[i]], i, 0);
      gathered.push_back(std::move(gatherer).finish());
    }
    try {
      values[draw] = reduce_all(graph, gathered, session).metric(metric);
    } catch (const Error&) {
      values[draw] = NAN;  // a draw may hold nothing to measure
    }
  });
  return values;
}

std::pair<double, double> interval_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return {NAN, NAN};
  std::sort(values.begin(), values.end());
  const std::size_t tail = values.size() / 40;
  return {values[tail], values[values.size() - 1 - tail]};
}

}  // namespace fovea

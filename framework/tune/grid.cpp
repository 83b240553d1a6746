#include "tune/grid.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "fovea/text.hpp"
#include "graph/document.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

constexpr std::size_t most_candidates = 10'000;

struct Axis {
  explicit Axis(const std::string& option) : key(option.substr(0, option.find('='))) {
    int depth = 0;
    for (const char letter :
         std::string_view(option).substr(std::min(key.size() + 1, option.size()))) {
      depth += (letter == '[' ? 1 : 0) - (letter == ']' ? 1 : 0);
      if (letter == ',' && depth == 0)
        values.emplace_back();
      else if (letter != ' ' || !values.back().empty())
        values.back() += letter;
    }
    if (std::count(values.begin(), values.end(), "") > 0)
      throw UsageError("--grid ", option, ": write it as node.parameter=a,b,c");
    const std::size_t dots = values[0].find("..");
    if (values.size() > 1 || dots == std::string::npos) return;
    const auto low = number_in(values[0].substr(0, dots));
    const auto high = number_in(values[0].substr(dots + 2));
    if (low && high) range = {*low, *high};
    whole = values[0].find_first_of(".eE") == dots && values[0].find_last_of(".eE") == dots + 1;
  }

  /// A range above 0 is drawn on a logarithmic scale.
  std::string draw(Random& random) const {
    if (!range) return values[random.below(std::ssize(values))];
    const auto [low, high] = *range;
    const double share = random.uniform();
    const double value =
        low > 0 && high > 0 ? low * std::pow(high / low, share) : std::lerp(low, high, share);
    return whole ? message(std::llround(value)) : fmt::format("{:.3g}", value);
  }

  std::string node() const { return key.substr(0, key.rfind('.')); }

  std::string key;
  std::vector<std::string> values{""};
  std::optional<std::pair<double, double>> range;
  bool whole = false;  ///< both ends were written as whole numbers
};

std::vector<Settings> every_combination(const std::vector<Axis>& axes) {
  std::vector<Settings> all(1);
  for (const Axis& axis : axes) {
    if (axis.range) throw UsageError("the range of ", axis.key, " needs --random N");
    if (all.size() * axis.values.size() > most_candidates)
      throw UsageError("the grid has over ", most_candidates,
                       " points; draw from it with --random N");
    std::vector<Settings> longer;
    for (const Settings& settings : all) {
      for (const std::string& value : axis.values)
        longer.emplace_back(settings).push_back(axis.key + "=" + value);
    }
    all = std::move(longer);
  }
  return all;
}

/// Drops the parameters that the chosen stages lack, and counts the uses of the others.
class Pruner {
 public:
  Pruner(const std::string& graph, const LoadOptions& options, const std::vector<Axis>& axes)
      : graph_(graph), options_(options), axes_(axes), used_(axes.size()) {}

  Settings operator()(const Settings& settings) {
    Settings stages;
    std::set<std::string> swapped;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].key.ends_with(".use")) continue;
      stages.push_back(settings[i]);
      swapped.insert(axes_[i].node());
    }
    if (stages.empty()) used_.assign(used_.size(), true);
    if (stages.empty()) return settings;
    const Graph bare = load_with(graph_, options_, stages);
    Settings kept;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const auto node = host::index_of(bare.nodes, scoped_name(axes_[i].node()));
      const std::string name = axes_[i].key.substr(axes_[i].key.rfind('.') + 1);
      if (node && name != "use" && swapped.contains(axes_[i].node()) &&
          !host::index_of(bare.nodes[*node].type->params, name))
        continue;
      kept.push_back(settings[i]);
      used_[i] = true;
    }
    return kept;
  }

  void require_all_used() const {
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (!used_[i])
        throw UsageError("--grid ", axes_[i].key,
                         ": none of the stages that were chosen has that parameter");
    }
  }

 private:
  const std::string& graph_;
  const LoadOptions& options_;
  const std::vector<Axis>& axes_;
  std::vector<bool> used_;
};

}  // namespace

std::vector<std::string> options_for(const std::string& graph,
                                     const std::vector<std::string>& all_graphs,
                                     const std::vector<std::string>& options) {
  std::vector<std::string> own;
  for (const std::string& option : options) {
    const std::size_t colon = option.substr(0, option.find('=')).rfind(':');
    const std::string name = option.substr(0, colon);
    const auto is_named = [&](const std::string& each) {
      return name == each || name == fs::path(each).stem();
    };
    if (colon != std::string::npos && std::none_of(all_graphs.begin(), all_graphs.end(), is_named))
      throw UsageError(option, ": there is no graph '", name, "'", suggestion(name, all_graphs));
    if (colon == std::string::npos || is_named(graph)) own.push_back(option.substr(colon + 1));
  }
  return own;
}

Graph load_with(const std::string& graph, LoadOptions options, const Settings& settings) {
  options.overrides.insert(options.overrides.end(), settings.begin(), settings.end());
  return load_graph(graph, options);
}

std::vector<Settings> combinations(const std::string& graph, const LoadOptions& options,
                                   const std::vector<std::string>& axes, int random,
                                   std::uint64_t seed) {
  const std::vector<Axis> parsed(axes.begin(), axes.end());
  std::set<std::string> keys;
  for (const Axis& axis : parsed) {
    if (!keys.insert(axis.key).second) throw UsageError("--grid names ", axis.key, " twice");
  }
  // Draws repeat, so there are more of them than are wanted.
  std::vector<Settings> all =
      random > 0 ? std::vector<Settings>(20 * random) : every_combination(parsed);
  Random draws(mix(seed, "grid"));
  Pruner prune(graph, options, parsed);
  std::vector<Settings> distinct;
  for (Settings& settings : all) {
    for (std::size_t i = settings.size(); i < parsed.size(); ++i)
      settings.push_back(parsed[i].key + "=" + parsed[i].draw(draws));
    settings = prune(settings);
    if ((random == 0 || std::ssize(distinct) < random) &&
        std::count(distinct.begin(), distinct.end(), settings) == 0)
      distinct.push_back(settings);
  }
  prune.require_all_used();
  return distinct;
}

}  // namespace fovea

// Evaluators with known values, for testing how `tune` ranks candidates.
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct ConstantMetrics : Reducer {
  static constexpr About about{"test.constant_metrics", "Reports 'value' under several names."};
  TruthInput<Labels> truth{this, "truth", ""};
  Param<double> metric_value{this, "value", 0, ""};
  Param<bool> has_primary{this, "has_primary", false, "Marks 'distance' as the primary metric."};
  Param<bool> maximize_distance{this, "maximize_distance", false, ""};

  Rows collect(const Item& item) const override { return {{"classes", item[truth].classes}}; }

  Report reduce(const Value& /*rows*/, const Context& /*context*/) const override {
    using enum Report::Direction;
    return {{{"quality", *metric_value},
             {"mean_error", *metric_value},
             {"wrong_count", *metric_value},
             {"log_loss", *metric_value},
             {"error_free_fraction", *metric_value, maximize},
             {"distance", *metric_value, *maximize_distance ? maximize : minimize, *has_primary}},
            {}};
  }
};

FOVEA_NODE(ConstantMetrics);

}  // namespace
}  // namespace fovea

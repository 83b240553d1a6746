#include <omp.h>
#include <xgboost/c_api.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "common/trees.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

void check(int status) {
  if (status == 0) return;
  const std::string_view reason = XGBGetLastError();
  throw Error("XGBoost failed: ", reason.substr(0, reason.find('\n')));
}

using Handle = std::unique_ptr<void, int (*)(void*)>;

/// With `exclusive` a label is the class's number, and otherwise a row of zeros and ones.
Handle matrix_of(const Examples& examples, bool exclusive, int threads) {
  void* raw = nullptr;
  check(XGDMatrixCreateFromMat_omp(examples.vectors.data, examples.vectors.rows,
                                   examples.vectors.cols, NAN, &raw, threads));
  Handle matrix(raw, XGDMatrixFree);
  std::vector<float> labels;
  for (Index row = 0; row < examples.members.rows; ++row) {
    const auto own = examples.members.row(row);
    if (exclusive)
      labels.push_back(static_cast<float>(std::max_element(own.begin(), own.end()) - own.begin()));
    else
      labels.insert(labels.end(), own.begin(), own.end());
  }
  check(XGDMatrixSetFloatInfo(raw, "label", labels.data(), labels.size()));
  check(XGDMatrixSetFloatInfo(raw, "weight", examples.weights.data(), examples.weights.size()));
  return matrix;
}

/// Models are kept as Fovea's own trees, so that opening one needs no parser of XGBoost's.
std::vector<Tree> trees_of(void* booster) {
  bst_ulong size = 0;
  const char* text = nullptr;
  check(XGBoosterSaveModelToBuffer(booster, R"({"format": "json"})", &size, &text));
  const nlohmann::json model =
      nlohmann::json::parse(text, text + size).at("learner").at("gradient_booster").at("model");
  std::vector<Tree> trees;
  for (const nlohmann::json& given : model.at("trees")) {
    const int label = model.at("tree_info").at(trees.size());
    Tree& tree = trees.emplace_back();
    for (const float value : given.at("split_conditions")) {
      const auto field = [&](const char* name) {
        return given.at(name).at(tree.nodes.size()).get<int>();
      };
      const auto votes = static_cast<int>(tree.votes.size());
      if (field("left_children") < 0) {
        tree.nodes.push_back({Tree::leaf, 0, votes, votes + 1});
        tree.votes.push_back({label, value});
      } else {
        // XGBoost sends a value left if it is below the condition.
        tree.nodes.push_back({field("split_indices"), std::nextafter(value, -INFINITY),
                              field("left_children"), field("right_children")});
      }
    }
  }
  return trees;
}

double training_loss(void* booster, void* matrix) {
  const char* name = "training";
  const char* text = nullptr;
  check(XGBoosterEvalOneIter(booster, 0, &matrix, &name, 1, &text));
  return std::strtod(std::strrchr(text, ':') + 1, nullptr);
}

struct BoostedTrees : TreeClassifier {
  static constexpr About about{
      "classifier.boosted_trees",
      "Gradient-boosted trees, fitted by XGBoost. Scores are logits. XGBoost sums in an order that "
      "follows the threads, so in rare cases a split may too.",
      96};

  Param<int> rounds{this, "rounds", 100, "The most trees for each class.", {1, 100'000}};
  Param<int> max_depth{this, "max_depth", 6, "Splits from root to leaf.", {1, 30}};
  Param<double> learning_rate{this, "learning_rate", 0.3, "Scales each tree.", {1e-6, 1}};
  Param<double> features{
      this, "features", 0.2, "The share of the values that each tree may use.", {1e-4, 1}};
  Param<int> bins{this, "bins", 32, "The most ranges that each value is sorted into.", {2, 1024}};
  Param<double> tolerance{
      this, "tolerance", 1e-4, "Stop when a round lowers the mean loss by less than this.", {0, 1}};

  Value train(const Examples& examples, const Round& round) const override {
    constexpr int rounds_between_checks = 10;
    const bool exclusive = is_single_label(examples);
    omp_set_num_threads(round.threads());
    const Handle matrix = matrix_of(examples, exclusive, round.threads());
    void* data = matrix.get();
    void* booster = nullptr;
    check(XGBoosterCreate(&data, 1, &booster));
    const Handle owner(booster, XGBoosterFree);
    const auto set = [&](const char* name, const auto& value) {
      check(XGBoosterSetParam(booster, name, message(value).c_str()));
    };
    set("objective", exclusive ? "multi:softprob" : "binary:logistic");
    if (exclusive) set("num_class", examples.members.cols);
    set("base_score", 0.5);
    set("tree_method", "hist");
    set("max_depth", *max_depth);
    set("eta", *learning_rate);
    set("colsample_bytree", *features);
    set("max_bin", *bins);
    set("min_child_weight", std::min(1.0, static_cast<double>(examples.vectors.rows) / 200));
    set("seed", round.seed >> 33);
    set("nthread", round.threads());
    set("verbosity", 0);

    int done = 0;
    bool converged = false;
    for (double loss = HUGE_VAL; done < *rounds && !converged;) {
      round.throw_if_cancelled();
      round.progress(done, *rounds);
      check(XGBoosterUpdateOneIter(booster, done, data));
      if (++done % rounds_between_checks > 0) continue;
      const double before = std::exchange(loss, training_loss(booster, data));
      converged = before - loss < rounds_between_checks * *tolerance;
    }
    round.conclude(converged, message(done, " rounds"));
    return state_of(trees_of(booster), examples);
  }
};

FOVEA_NODE(BoostedTrees);

}  // namespace
}  // namespace fovea

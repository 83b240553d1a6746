#include "common/classifier.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/batch.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

Tensor weights_of(const Labels& labels) {
  if (labels.size() == 1 && labels.ignored.value<std::uint8_t>() == 0) return labels.weights;
  Array<float> weights({labels.size()});
  for (Index row = 0; row < labels.size(); ++row) {
    weights[row] =
        labels.ignored.values<std::uint8_t>()[row] != 0 ? 0 : labels.weights.values<float>()[row];
  }
  return std::move(weights).freeze();
}

/// Says which classes lost all their examples, and throws if what is left teaches nothing.
void check_classes(const Examples& examples, const Context& context) {
  std::vector<Index> counts(examples.members.cols + 1);
  for (const Sample& sample : samples_of(examples)) ++counts[sample.label];
  counts.pop_back();
  const Index total = std::count_if(examples.weights.begin(), examples.weights.end(),
                                    [](float weight) { return weight > 0; });
  if (std::none_of(counts.begin(), counts.end(),
                   [&](Index count) { return count > 0 && count < total; })) {
    throw Error(
        "all ", total,
        " examples are of 1 class, and a classifier needs at least 2. Add images of another class");
  }
  for (Index c = 0; c < examples.members.cols; ++c) {
    if (counts[c] == 0)
      context.warn(message("the class '", context.classes()[c], "' has no usable example"));
  }
}

struct ClassWeights {
  explicit ClassWeights(const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      balanced |= entry == "balanced";
      if (entry == "balanced" || entry == "equal") continue;
      const std::size_t sign = entry.rfind('=');
      const char* end = entry.data() + entry.size();
      float factor = 0;
      if (sign == std::string::npos || std::from_chars(&entry[sign + 1], end, factor).ptr != end ||
          !(factor >= 1e-6F && factor <= 1e6F)) {
        throw Error(
            "'class_weights' takes 'equal', 'balanced' or CLASS=NUMBER with a number from 1e-6 to "
            "1e6, not '",
            entry, "'");
      }
      factors[entry.substr(0, sign)] = factor;
    }
  }

  std::vector<float> by_class(const Examples& examples, std::span<const char* const> names) const {
    std::vector<double> totals(names.size() + 1);
    for (const Sample& sample : samples_of(examples)) totals[sample.label] += sample.weight;
    const auto present =
        std::count_if(totals.begin(), totals.end(), [](double total) { return total > 0; });
    const double even =
        std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(present);
    std::vector<float> weights(totals.size(), 1);
    for (std::size_t c = 0; c < totals.size() && balanced; ++c)
      weights[c] = static_cast<float>(even / totals[c]);
    for (const auto& [name, factor] : factors) {
      const auto found = std::find(names.begin(), names.end(), name);
      if (found == names.end())
        throw Error("'class_weights' names '", name,
                    "', which is not a class of the training images");
      weights[found - names.begin()] *= factor;
    }
    return weights;
  }

  /// An example of several classes gets the greatest of their weights.
  std::vector<float> applied_to(const Examples& examples, const Context& context) const {
    if (!balanced && factors.empty()) return {examples.weights.begin(), examples.weights.end()};
    const std::vector<float> of_class = by_class(examples, context.classes());
    std::vector<float> weights(examples.weights.size());
    for (const auto& [row, label, weight] : samples_of(examples))
      weights[row] = std::max(weights[row], weight * of_class[label]);
    return weights;
  }

  bool balanced = false;
  std::map<std::string, float> factors;
};

}  // namespace

Tensor members_of(const Labels& labels, Index classes) {
  Array<std::uint8_t> members({labels.size(), classes}, 0);
  for (Index row = 0; row < labels.size(); ++row) {
    for (const int label : labels.row(row)) {
      if (label < 0 || label >= classes)
        throw Error("the label ", label, " is not in the class table");
      members.matrix()(row, label) = 1;
    }
  }
  return std::move(members).freeze();
}

bool is_single_label(const Examples& examples) {
  Index previous = -1;
  for (const Sample& sample : samples_of(examples)) {
    if (sample.label == examples.members.cols || std::exchange(previous, sample.row) == sample.row)
      return false;
  }
  return true;
}

std::vector<Sample> samples_of(const Examples& examples) {
  const auto classes = static_cast<int>(examples.members.cols);
  std::vector<Sample> samples;
  samples.reserve(examples.members.rows);
  for (Index row = 0; row < examples.members.rows; ++row) {
    const float weight = examples.weights[row];
    if (weight <= 0) continue;
    for_each_class(examples.members.row(row),
                   [&](int label) { samples.push_back({row, label, weight}); });
    if (samples.empty() || samples.back().row != row) samples.push_back({row, classes, weight});
  }
  return samples;
}

std::vector<std::vector<Index>> rows_by_class(const Examples& examples) {
  std::vector<std::vector<Index>> rows(examples.members.cols + 1);
  for (const Sample& sample : samples_of(examples)) rows[sample.label].push_back(sample.row);
  return rows;
}

void Classifier::prepare() {
  const ClassWeights checked(*class_weights);
}

Vectors ClassifierPorts::finite_vectors(const Item& item) const {
  Vectors given = concatenate(item[vectors]);
  if (!all_finite(given.rows.values<float>()))
    throw Error("a vector holds a value that is not finite");
  return given;
}

Labels ClassifierPorts::labels_for(const Item& item, const Vectors& given) const {
  Labels truth = item[labels];
  if (truth.size() != given.rows.rows())
    throw Error("it got ", given.rows.rows(), " vectors and ", truth.size(), " labels");
  return truth;
}

Rows Classifier::collect(const Item& item) const {
  const Vectors given = finite_vectors(item);
  const Labels truth = labels_for(item, given);
  Rows rows;
  rows.columns.reserve(4);
  rows.columns.push_back({"vectors", given.rows});
  rows.columns.push_back({"members", members_of(truth, std::ssize(item.classes()))});
  rows.columns.push_back({"weights", weights_of(truth)});
  add_columns(item, rows);
  return rows;
}

Fit Classifier::update(const Round& round) const {
  Examples examples{round.rows["vectors"].matrix<float>(),
                    round.rows["members"].matrix<std::uint8_t>(),
                    round.rows["weights"].values<float>()};
  if (examples.vectors.cols == 0)
    throw Error("the vectors are empty; are the images too small for the descriptor?");
  check_classes(examples, round);
  const std::vector<float> weights = ClassWeights(*class_weights).applied_to(examples, round);
  examples.weights = weights;
  return {train(examples, round)};
}

void Classifier::process_batch(std::span<Item> items) const {
  if (class_count < 1 || class_count > std::ssize(items[0].classes()))
    throw Error("it was fitted on ", class_count, " classes, and the model has ",
                items[0].classes().size());
  const Batch batch(items, length, [&](const Item& item) { return finite_vectors(item); });
  const Tensor rows = batch.rows();
  if (length == 0 && rows.rows() > 0) throw Error("it was fitted on empty vectors");
  Array<float> all({rows.rows(), class_count});
  if (rows.rows() > 0) score(rows.matrix<float>(), all.matrix());
  batch.deal(std::move(all).freeze(), items, scores);
}

}  // namespace fovea

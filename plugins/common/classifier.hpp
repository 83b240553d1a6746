#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/linear_svm.hpp"
#include "fovea/node.hpp"
#include "fovea/rows.hpp"

namespace fovea {

/// The ports that all classifiers share, so that any can stand in for another.
struct ClassifierPorts : Estimator {
  ListInput<Vectors> vectors{this, "vectors",
                             "One row for the image, or one for each box. Several are joined."};
  FitInput<Labels> labels{this, "labels", "The classes of each row."};
  Output<Scores> scores{this, "scores", "For each row, a score for each class."};

  /// The inputs, checked.
  Vectors finite_vectors(const Item& item) const;
  Labels labels_for(const Item& item, const Vectors& given) const;
};

/// A classifier that learns from all rows at once, and scores in batches.
struct Classifier : ClassifierPorts {
  Param<std::vector<std::string>> class_weights{
      this,
      "class_weights",
      {"equal"},
      "'balanced' gives each class the same total weight. Entries such as 'defect=5' multiply a "
      "class's weight.",
      {.flags = FOVEA_PARAM_LITERAL}};

  void prepare() override;

  /// Adds what else `train` needs to know of an item.
  virtual void add_columns(const Item& /*item*/, Rows& /*rows*/) const {}
  /// Returns the state. `examples` views the round's tensors "vectors" and "members".
  virtual Value train(const Examples& examples, const Round& round) const = 0;
  /// `rows` has `length` columns and `out` has `class_count`.
  virtual void score(Matrix<const float> rows, Matrix<float> out) const = 0;

  Rows collect(const Item& item) const final;
  Fit update(const Round& round) const final;
  void process(Item& item) const final { process_batch({&item, 1}); }
  void process_batch(std::span<Item> items) const final;

  /// `restore` sets both.
  Index length = 0;
  Index class_count = 0;
};

/// u8, rows x classes: 1 where the row has the class.
Tensor members_of(const Labels& labels, Index classes);

/// The first class of a whole image, or -1.
inline int first_class(const Labels& labels) {
  return labels.size() == 0 || labels.row(0).empty() ? -1 : labels.row(0)[0];
}

/// Whether each example that counts has exactly one class.
bool is_single_label(const Examples& examples);

/// One class of one example. An example without a class has the one after the last.
struct Sample {
  Index row = 0;
  int label = 0;
  float weight = 0;
};
std::vector<Sample> samples_of(const Examples& examples);

/// The examples that count, for each class and then for none.
std::vector<std::vector<Index>> rows_by_class(const Examples& examples);

/// Calls `visit(label)` for each 1 in a row of members.
template <class Visit>
void for_each_class(std::span<const std::uint8_t> members, const Visit& visit) {
  const std::string_view row(reinterpret_cast<const char*>(members.data()), members.size());
  for (std::size_t at = row.find('\1'); at < row.size(); at = row.find('\1', at + 1))
    visit(static_cast<int>(at));
}

}  // namespace fovea

#include "common/trees.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace fovea {
namespace {

void check(const Tree& tree, Index length) {
  for (int i = 0; i < std::ssize(tree.nodes); ++i) {
    const auto [feature, threshold, low, high] = tree.nodes[i];
    const bool sound = feature == Tree::leaf
                           ? low >= 0 && low <= high && high <= std::ssize(tree.votes)
                           : feature >= 0 && feature < length && std::min(low, high) > i &&
                                 std::max(low, high) < std::ssize(tree.nodes);
    if (!sound) throw Error("a node of a tree points out of range");
  }
  if (tree.nodes.empty()) throw Error("a tree is empty");
}

}  // namespace

Value TreeClassifier::state_of(const std::vector<Tree>& trees, const Examples& examples) {
  std::vector<Index> sizes;
  std::vector<int> links;
  std::vector<float> thresholds;
  std::vector<int> labels;
  std::vector<float> amounts;
  for (const Tree& tree : trees) {
    sizes.insert(sizes.end(), {std::ssize(tree.nodes), std::ssize(tree.votes)});
    for (const Tree::Node& node : tree.nodes) {
      links.insert(links.end(), {node.feature, node.low, node.high});
      thresholds.push_back(node.threshold);
    }
    for (const auto& [label, amount] : tree.votes) {
      labels.push_back(label < examples.members.cols ? label : 0);
      amounts.push_back(label < examples.members.cols ? amount : 0);
    }
  }
  const Index nodes = std::ssize(thresholds);
  return {"classifier.trees/1",
          {{"length", Tensor::scalar(examples.vectors.cols)},
           {"classes", Tensor::scalar(examples.members.cols)},
           {"sizes", Tensor::of(std::move(sizes), {std::ssize(trees), 2})},
           {"links", Tensor::of(std::move(links), {nodes, 3})},
           {"thresholds", Tensor::of(std::move(thresholds))},
           {"labels", Tensor::of(std::move(labels))},
           {"amounts", Tensor::of(std::move(amounts))}}};
}

void TreeClassifier::restore(const Value& state) {
  length = state["length"].value<Index>();
  class_count = state["classes"].value<Index>();
  if (class_count < 1 || class_count > 1 << 24)
    throw Error("it cannot have ", class_count, " classes");
  const auto sizes = expect(state, "sizes", {DType::i64}, {any_size, 2}).matrix<Index>();
  const Tensor all_links = expect(state, "links", {DType::i32}, {any_size, 3});
  const Tensor all_labels = expect_indices(state, "labels", any_size, class_count);
  const auto thresholds =
      expect(state, "thresholds", {DType::f32}, {all_links.rows()}).values<float>();
  const auto amounts = expect(state, "amounts", {DType::f32}, {all_labels.rows()}).values<float>();
  for (Index t = 0, node = 0, vote = 0; t < sizes.rows; ++t) {
    Tree& tree = trees_.emplace_back();
    const auto links = all_links.slice(node, sizes(t, 0)).matrix<int>();
    for (Index i = 0; i < links.rows; ++i)
      tree.nodes.push_back({links(i, 0), thresholds[node++], links(i, 1), links(i, 2)});
    for (const int label : all_labels.slice(vote, sizes(t, 1)).values<int>())
      tree.votes.push_back({label, amounts[vote++]});
    check(tree, length);
  }
}

void TreeClassifier::score(Matrix<const float> rows, Matrix<float> out) const {
  std::fill_n(out.data, out.rows * out.cols, 0.0F);
  for (const Tree& tree : trees_) {
    for (Index row = 0; row < rows.rows; ++row) {
      for (const auto& [label, amount] : tree.votes_for(rows.row(row))) out(row, label) += amount;
    }
  }
}

}  // namespace fovea

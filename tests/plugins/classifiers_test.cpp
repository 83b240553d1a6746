#include <linear.h>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "classifiers/lbfgs.hpp"
#include "common/dual_solver.hpp"
#include "common/linear_svm.hpp"
#include "common/neighbours.hpp"
#include "common/products.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

template <class Function>
double sum_over(std::span<const float> a, std::span<const float> b, Function term) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += term(double{a[k]}, double{b[k]});
  return sum;
}

double absolute_difference(double a, double b) {
  return std::abs(a - b);
}
double squared_difference(double a, double b) {
  return (a - b) * (a - b);
}

void expect_plain_sums(Matrix<const float> a, Matrix<const float> b) {
  Array<float> dots({a.rows, b.rows});
  Array<float> distances({a.rows, b.rows});
  dot_products(a, b, dots.matrix());
  pair_sums(Term::absolute_difference, a, b, distances.matrix());
  for (Index i = 0; i < a.rows; ++i) {
    std::vector<float> alone(b.rows);
    dot_products(a.slice(i, 1), b, {alone.data(), 1, b.rows});
    for (Index j = 0; j < b.rows; ++j) {
      ASSERT_NEAR(dots.matrix()(i, j), sum_over(a.row(i), b.row(j), std::multiplies()), 1e-3);
      ASSERT_NEAR(dots.matrix()(i, j), dot(a.row(i), b.row(j)), 1e-3);
      ASSERT_NEAR(distances.matrix()(i, j), sum_over(a.row(i), b.row(j), absolute_difference),
                  1e-2);
      ASSERT_EQ(dots.matrix()(i, j), alone[j]) << "a result depends on its batch";
    }
  }
}

TEST(Products, EqualPlainLoopsAtAnySize) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index length : {1, 3, 16, 37, 1024, 1100}) {
      expect_plain_sums(random_floats({1 + random.below(14), length}, random).matrix<float>(),
                        random_floats({1 + random.below(100), length}, random).matrix<float>());
    }
  });
}

/// One column is `stretch` times as wide as the others, so rounding to bytes loses them.
void expect_sorted_neighbours(Index length, float stretch) {
  Random random(0);
  std::vector<float> values = elements(random_floats({1510, length}, random));
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = 100 + values[i] * (i % length == 0 ? stretch : 1);
  values.back() = 105;  // a query beyond the range of the others
  const Tensor all = Tensor::of(values, {1510, length});
  const auto queries = all.matrix<float>().slice(1500, 10);
  for (const Metric metric : {Metric::l1, Metric::l2}) {
    const auto found = NeighbourSearch(all.slice(0, 1500), metric).nearest(queries, 3);
    for (Index q = 0; q < queries.rows; ++q) {
      std::vector<std::pair<double, Index>> sorted;
      sorted.reserve(1500);
      for (Index i = 0; i < 1500; ++i) {
        sorted.emplace_back(
            sum_over(queries.row(q), all.matrix<float>().row(i),
                     metric == Metric::l1 ? absolute_difference : squared_difference),
            i);
      }
      std::sort(sorted.begin(), sorted.end());
      EXPECT_THAT(found[q], ElementsAre(sorted[0].second, sorted[1].second, sorted[2].second));
    }
  }
}

TEST(Neighbours, EqualASortEvenFarFromTheOrigin) {
  on_every_simd_target([] {
    expect_sorted_neighbours(5, 1);
    expect_sorted_neighbours(5, 300);
    expect_sorted_neighbours(70, 1);
  });
}

/// The weights and then the bias that LIBLINEAR finds for one class against the rest.
std::vector<double> liblinear(const Examples& examples, Index positive, double c) {
  const auto length = static_cast<int>(examples.vectors.cols);
  std::vector<std::vector<feature_node>> rows(examples.vectors.rows);
  std::vector<feature_node*> pointers;
  std::vector<double> signs;
  for (Index i = 0; i < examples.vectors.rows; ++i) {
    for (int k = 0; k < length; ++k) rows[i].push_back({k + 1, examples.vectors(i, k)});
    rows[i].insert(rows[i].end(), {{length + 1, 1}, {-1, 0}});
    pointers.push_back(rows[i].data());
    signs.push_back(examples.members(i, positive) != 0 ? 1 : -1);
  }
  const problem data{static_cast<int>(rows.size()), length + 1, signs.data(), pointers.data(), 1};
  parameter settings{};
  settings.solver_type = L2R_L1LOSS_SVC_DUAL;
  settings.eps = 1e-4;
  settings.C = c;
  set_print_string_function([](const char* /*text*/) {});
  model* fitted = ::train(&data, &settings);
  std::vector<double> weights(fitted->w, fitted->w + length + 1);
  free_and_destroy_model(&fitted);
  return weights;
}

TEST(LinearSvm, MatchesLiblinearWithAndWithoutTheGramMatrix) {
  Random random(0);
  const Tensor vectors = random_floats({240, 70}, random);
  Array<std::uint8_t> members({240, 3}, 0);
  for (Index i = 0; i < 240; ++i) {
    const auto row = vectors.matrix<float>().row(i);
    members.matrix()(i, i % 10 == 0
                            ? random.below(3)
                            : std::max_element(row.begin(), row.begin() + 3) - row.begin()) = 1;
  }
  const std::vector<float> weights(240, 1);
  const Examples examples{vectors.matrix<float>(), members.matrix(), weights};
  for (const Index most_gram_examples : {0, 8192}) {
    const LinearSvm svm = train_linear_svm(examples, {0.1, 1e-4, 10'000, 0, most_gram_examples});
    EXPECT_EQ(svm.unconverged, 0);
    for (Index c = 0; c < 3; ++c) {
      std::vector<float> ours = elements(svm.weights.slice(c, 1));
      ours.push_back(svm.biases.values<float>()[c]);
      EXPECT_THAT(ours, Pointwise(FloatNear(2e-3), liblinear(examples, c, 0.1)));
    }
  }
}

testing::Inputs example(float value, int label, bool ignored = false) {
  Labels labels = Labels::single(label);
  if (ignored) labels.ignored = Tensor::of<std::uint8_t>({1});
  return {{"vectors", Vectors::single({value})}, {"labels", labels}};
}

Harness classifier(const std::string& name, const testing::Settings& settings) {
  Harness node(plugin("classifiers"), "classifier." + name, settings);
  node.set_classes({"low", "high"});
  return node;
}

std::vector<float> scores(Harness& node, float value) {
  return elements(node.process<Scores>({{"vectors", Vectors::single({value})}}).rows);
}

TEST(Classifiers, TheSvmFindsTheWidestMarginAndSkipsIgnoredRows) {
  Harness node = classifier("linear_svm", {{"c", 100}, {"tolerance", 1e-5}});
  node.fit({example(-2, 0), example(-5, 0), example(2, 1), example(1, 0, true)});
  EXPECT_THAT(scores(node, 1), Pointwise(FloatNear(1e-3), {-0.5, 0.5}));
  EXPECT_THAT(node.messages(), IsEmpty());
}

TEST(Classifiers, TheSvmWarnsWhenItRunsOutOfEpochs) {
  Harness node = classifier("linear_svm", {{"c", 1e6}, {"max_epochs", 1}});
  node.fit({example(1, 0), example(1.1F, 1), example(1.2F, 0)});
  EXPECT_THAT(node.messages(), ElementsAre(HasSubstr("did not converge")));
}

TEST(DualSolver, RejectsASolutionThatIsNotFinite) {
  const std::vector<float> gram{1, NAN, NAN, 1};
  const std::vector<float> costs{1, -1};
  EXPECT_THAT(error_of([&] { solve_with_gram({gram.data(), 2, 2}, costs, {}, {}); }),
              HasSubstr("not finite"));
}

/// Minimizes 1 + (x - 3)^2 / 2, with the gradient multiplied by `gradient_factor`, and with a value
/// of NaN above `max_x`.
OptimizationResult minimize_parabola(float gradient_factor, float max_x = INFINITY) {
  const auto evaluate = [&](std::span<const float> point, std::span<float> gradient) {
    const float offset = point[0] - 3;
    gradient[0] = gradient_factor * offset;
    return point[0] > max_x ? NAN : 1 + offset * offset / 2.0;
  };
  return minimize_lbfgs({1, evaluate}, {});
}

TEST(Lbfgs, ConvergesOnlyAtTheMinimum) {
  const OptimizationResult result = minimize_parabola(1);
  EXPECT_EQ(result.termination, Termination::converged);
  EXPECT_NEAR(result.point[0], 3, 1e-3);
  EXPECT_EQ(minimize_parabola(-1).termination, Termination::line_search_failed);
  EXPECT_EQ(minimize_parabola(NAN).termination, Termination::not_finite);
  EXPECT_EQ(minimize_parabola(1, -1).termination, Termination::not_finite);
  EXPECT_EQ(minimize_parabola(1, 1).termination, Termination::line_search_failed);
}

TEST(Classifiers, NeighboursVoteAndTheNearerBreaksATie) {
  const std::vector items{example(0, 0), example(1, 0), example(2, 1), example(1.9F, 0, true)};
  Harness three = classifier("knn", {{"k", 3}});
  three.fit(items);
  EXPECT_THAT(scores(three, 2), Pointwise(FloatNear(1e-3), {2.0 / 3, 1.0 / 3}));
  Harness two = classifier("knn", {{"k", 2}, {"metric", "l1"}});
  two.fit(items);
  EXPECT_GT(scores(two, 1.6F)[1], scores(two, 1.6F)[0]);
  EXPECT_LT(scores(two, 1.4F)[1], scores(two, 1.4F)[0]);
  EXPECT_THAT(error_of([&] { classifier("knn", {}).fit(items); }),
              HasSubstr("'k' is 5 and there are only 3"));
}

TEST(Classifiers, RefuseWhatTheyCannotLearnOrScore) {
  Harness node = classifier("linear_svm", {});
  EXPECT_THAT(error_of([&] { node.fit({example(1, 0), example(2, 0)}); }),
              HasSubstr("needs at least 2"));
  node.fit({example(1, 0), example(2, 1)});
  EXPECT_THAT(error_of([&] { scores(node, NAN); }), HasSubstr("not finite"));
  EXPECT_THAT(error_of([&] { node.run({{"vectors", Vectors::single({1, 2})}}); }),
              HasSubstr("fitted on 1"));
}

}  // namespace
}  // namespace fovea

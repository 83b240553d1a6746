#include "vectors/topics.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/digamma.hpp>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/exponential.hpp"
#include "common/moments.hpp"
#include "common/products.hpp"

namespace fovea {
namespace {

constexpr Index tasks = 16;
constexpr int steps_to_infer = 50;

/// Products of two such are still normal numbers.
constexpr float least_weight = 1e-12F;

/// For each row, the shares of its counts or, under a prior, the exponential of their expected
/// logarithms.
Array<float> weights_of(Matrix<const float> counts, float prior) {
  Array<float> weights({counts.rows, counts.cols});
  for (Index row = 0; row < counts.rows; ++row) {
    const auto own = counts.row(row);
    const float total =
        std::accumulate(own.begin(), own.end(), prior * static_cast<float>(counts.cols) + FLT_MIN);
    const std::span<float> out = weights.matrix().row(row);
    if (prior > 0) {
      const float offset = boost::math::digamma(total);
      std::transform(own.begin(), own.end(), out.begin(), [&](float count) {
        return std::exp(boost::math::digamma(count + prior) - offset);
      });
    } else {
      std::transform(own.begin(), own.end(), out.begin(),
                     [&](float count) { return count / total; });
    }
  }
  for (float& weight : weights.values()) weight = std::max(least_weight, weight);
  return weights;
}

/// One step for some rows: it shares out their words among the topics anew, into `topic_counts`.
struct Step {
  Step(Matrix<const float> words, Matrix<float> topic_counts, const TopicModel::Topics& topics,
       float prior)
      : mixes(weights_of(topic_counts, prior)),
        chances({words.rows, words.cols}),
        ratios({words.rows, words.cols}) {
    topics.by_word.products(mixes.matrix(), chances.matrix());
    std::transform(words.data, words.data + words.rows * words.cols, chances.data(), ratios.data(),
                   std::divides());
    topics.by_topic.products(ratios.matrix(), topic_counts);
    std::transform(mixes.values().begin(), mixes.values().end(), topic_counts.data,
                   topic_counts.data, std::multiplies());
  }

  /// It uses up `chances`.
  double log_likelihood(Matrix<const float> words) {
    logarithms(chances.values());
    double sum = 0;
    for (Index row = 0; row < words.rows; ++row)
      sum += dot(words.row(row), chances.matrix().row(row));
    return sum;
  }

  Array<float> mixes;
  Array<float> chances;
  Array<float> ratios;  ///< of each word's count to its chance
};

/// Each topic starts near a random row, which sets them apart.
Array<float> first_word_counts(Matrix<const float> rows, Index topics, Random& random) {
  const std::vector<float> means = moments_of(rows).means;
  Array<float> counts({topics, rows.cols});
  for (Index topic = 0; topic < topics; ++topic) {
    const auto own = rows.row(random.below(rows.rows));
    for (Index k = 0; k < rows.cols; ++k)
      counts.matrix()(topic, k) =
          (own[k] + means[k]) *
          static_cast<float>((0.5 + random.uniform()) * static_cast<double>(rows.rows) /
                             static_cast<double>(2 * topics));
  }
  return counts;
}

/// Each row's words, spread evenly over the topics.
Array<float> first_topic_counts(Matrix<const float> rows, Index topics) {
  Array<float> counts({rows.rows, topics});
  for (Index row = 0; row < rows.rows; ++row) {
    require_not_negative(rows.row(row), "a topic model");
    std::fill_n(&counts[row * topics], topics,
                std::accumulate(rows.row(row).begin(), rows.row(row).end(), 0.0F) /
                    static_cast<float>(topics));
  }
  return counts;
}

}  // namespace

TopicModel::Topics::Topics(Matrix<const float> counts, float prior)
    : weights(weights_of(counts, prior).freeze()),
      by_topic(weights.matrix<float>()),
      by_word(transposed(weights.matrix<float>())) {}

Value TopicModel::learn(Matrix<const float> rows, const Round& round) const {
  Array<float> topic_counts = first_topic_counts(rows, *size);
  const double total =
      std::accumulate(topic_counts.values().begin(), topic_counts.values().end(), 0.0);
  if (total == 0) throw Error("the images have no words");
  if (priors().topics > 0 && total < 1.5 * static_cast<double>(rows.rows))
    throw Error("it needs counts of words, not shares; set 'counts' of encoder.histogram");
  Random random(round.seed);
  Array<float> word_counts = first_word_counts(rows, *size, random);
  const Index chunk = (rows.rows + tasks - 1) / tasks;
  int done = 0;
  bool converged = false;
  for (double before = -HUGE_VAL; done < *iterations && !converged; ++done) {
    round.progress(done, *iterations);
    const Topics topics(word_counts.matrix(), priors().words);
    std::array<std::vector<float>, tasks> sums;
    std::array<double, tasks> likelihoods{};
    round.parallel_chunks(rows.rows, chunk, [&](Index first, Index count) {
      Step step(rows.slice(first, count), topic_counts.matrix().slice(first, count), topics,
                priors().topics);
      likelihoods[first / chunk] = step.log_likelihood(rows.slice(first, count));
      sums[first / chunk].resize(topics.weights.size());
      PackedRows(transposed(step.ratios.matrix()))
          .add_products(transposed(step.mixes.matrix()),
                        {sums[first / chunk].data(), *size, rows.cols});
    });
    for (Index task = 1; task < tasks; ++task) add_scaled(1, sums[task], sums[0]);
    std::transform(sums[0].begin(), sums[0].end(), topics.weights.values<float>().begin(),
                   word_counts.data(), std::multiplies());
    const double likelihood = std::accumulate(likelihoods.begin(), likelihoods.end(), 0.0) / total;
    converged = std::abs(likelihood - std::exchange(before, likelihood)) < *tolerance;
  }
  round.conclude(converged, message(done, " iterations"));
  return {"vector.topics/1", {{"counts", std::move(word_counts).freeze()}}};
}

void TopicModel::restore(const Value& state) {
  const Tensor counts = finite(expect(state, "counts", {DType::f32}, {*size, any_size}));
  require_not_negative(counts.values<float>(), "a topic model");
  length = counts.cols();
  topics_ = Topics(counts.matrix<float>(), priors().words);
}

Tensor TopicModel::apply(Matrix<const float> rows) const {
  Array<float> counts = first_topic_counts(rows, *size);
  for (int i = 0; i < steps_to_infer; ++i)
    const Step step(rows, counts.matrix(), topics_, priors().topics);
  for (Index row = 0; row < rows.rows; ++row) normalise_l1(counts.matrix().row(row));
  return std::move(counts).freeze();
}

}  // namespace fovea

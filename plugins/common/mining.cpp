#include "common/mining.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "common/linear_svm.hpp"
#include "common/products.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

/// Were the hard negatives to outweigh the positives by more, the best model would reject
/// everything.
constexpr float most_outweighed = 3;
/// The bias of a model that had no positive.
constexpr float never = -1e9F;

using Vector = std::span<const float>;

std::string positives_of(Index model) {
  return message("positives", model);
}
std::string negatives_of(Index model) {
  return message("negatives", model);
}

std::string background_of(Index model) {
  return message("background", model);
}

Tensor stacked(std::span<const Vector> vectors, Index length) {
  Array<float> all({std::ssize(vectors), length});
  for (Index i = 0; i < std::ssize(vectors); ++i)
    std::copy(vectors[i].begin(), vectors[i].end(), &all[i * length]);
  return std::move(all).freeze();
}

/// The origin is moved to halfway between the two means: the solver regularises the bias, and
/// converges slowly on vectors that all point one way.
LinearModel train(const std::vector<Vector>& vectors, Index positives, Index length,
                  float positive_weight, const SvmOptions& options, const Context& context) {
  const Index count = std::ssize(vectors);
  std::vector<float> middle(length);
  for (Index i = 0; i < count; ++i)
    add_scaled(0.5F / static_cast<float>(i < positives ? positives : count - positives), vectors[i],
               middle);
  Array<float> centred({count, length});
  Array<std::uint8_t> members({count, 1});
  for (Index i = 0; i < count; ++i) {
    std::transform(vectors[i].begin(), vectors[i].end(), middle.begin(), &centred[i * length],
                   std::minus());
    members[i] = i < positives ? 1 : 0;
  }
  std::vector<float> weights(count, 1);
  std::fill_n(weights.begin(), positives, positive_weight);
  const LinearSvm svm =
      train_linear_svm({centred.matrix(), members.matrix(), weights}, options, context);
  if (svm.unconverged > 0) context.warn("a model did not converge; lower 'c'");
  return {svm.weights.reshaped({length}),
          svm.biases.value<float>() - dot(svm.weights.values<float>(), middle)};
}

struct Refit {
  LinearModel model;
  Tensor cache{};
  Tensor background{};
  Index new_negatives = 0;
};

Refit refit(const Miner& miner, const Round& round, Index model, const MiningOptions& options,
            Index capacity) {
  const Tensor positives = miner.unpacked(round.rows[Miner::positives_column(model)]);
  const Tensor cached = miner.unpacked(round.working.find(negatives_of(model)));
  const Tensor mined = miner.unpacked(round.rows[negatives_of(model) + ".vectors"]);
  const Index length = positives.cols();
  if (positives.rows() == 0) return {{Array<float>({length}, 0).freeze(), never}};

  std::vector<Vector> vectors;
  vectors.reserve(positives.rows());
  for (Index i = 0; i < positives.rows(); ++i) vectors.push_back(positives.matrix<float>().row(i));
  // The random negatives of the first pass always stay. Without them, a model that is trained on
  // hard ones alone can turn round and accept the plain background.
  const Tensor background =
      round.working ? miner.unpacked(round.working.find(background_of(model))) : mined;
  std::unordered_set<std::string_view> seen;
  Index new_negatives = 0;
  for (const Tensor* part : {&cached, &background, &mined}) {
    for (Index i = 0; i < part->rows(); ++i) {
      if (!seen.emplace(part->bytes().data() + i * part->row_bytes(), part->row_bytes()).second)
        continue;
      vectors.push_back(part->matrix<float>().row(i));
      if (part == &mined || !round.working) ++new_negatives;
    }
  }
  if (seen.empty())
    throw Error(
        "there is no background to learn from. Add images, or parts of images, without the object");
  const float balancing =
      static_cast<float>(seen.size()) / (most_outweighed * static_cast<float>(positives.rows()));
  const LinearModel fitted =
      train(vectors, positives.rows(), length, std::max(options.positive_weight, balancing),
            {.c = options.c, .seed = mix(round.seed, model)}, round);

  // Those beyond the margin also stay while there is room, or the next model would accept them
  // again.
  std::vector<std::pair<float, Vector>> hard;
  for (const Vector& negative : std::span(vectors).subspan(positives.rows())) {
    const float score = dot(fitted.weights.values<float>(), negative) + fitted.bias;
    hard.emplace_back(score, negative);
  }
  std::stable_sort(hard.begin(), hard.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });

  vectors.resize(std::min(std::ssize(hard), capacity));
  for (std::size_t i = 0; i < vectors.size(); ++i) vectors[i] = hard[i].second;
  return {fitted, miner.packed(stacked(vectors, length)), miner.packed(background), new_negatives};
}

}  // namespace

// The budget is shared by the positives and the random, kept and new negatives.
Miner::Miner(Index models, Index total_length, const MiningOptions& options)
    : models_(models),
      options_(options),
      capacity_(std::clamp<Index>((Index{options.cache_megabytes} << 20) /
                                      (4 * size_of(options.byte_step > 0 ? DType::u8 : DType::f32) *
                                       std::max<Index>(total_length, 1)),
                                  50, options.most_examples)) {}

std::string Miner::positives_column(Index model) {
  return positives_of(model) + ".vectors";
}

Tensor Miner::unpacked(const Tensor& rows) const {
  if (!rows || options_.byte_step == 0) return rows;
  const auto bytes = rows.values<std::uint8_t>();
  Array<float> values(rows.shape());
  std::transform(bytes.begin(), bytes.end(), values.data(),
                 [step = options_.byte_step](float byte) { return step * byte; });
  return std::move(values).freeze();
}

Tensor Miner::packed(const Tensor& rows) const {
  if (!rows || options_.byte_step == 0) return rows;
  const auto values = rows.values<float>();
  Array<std::uint8_t> bytes(rows.shape());
  std::transform(values.begin(), values.end(), bytes.data(),
                 [scale = 1 / options_.byte_step](float value) {
                   return static_cast<std::uint8_t>(std::clamp(scale * value + 0.5F, 0.0F, 255.0F));
                 });
  return std::move(bytes).freeze();
}

Pass Miner::pass() const {
  Pass pass;
  for (Index model = 0; model < models_; ++model) {
    pass.limits.push_back({capacity_, false, positives_of(model)});
    pass.limits.push_back({capacity_, true, negatives_of(model)});
  }
  return pass;
}

void Miner::offer(Rows& rows, Index model, Index length, const std::vector<Index>& positives,
                  std::vector<Candidate> negatives, const Extract& extract) const {
  std::erase_if(negatives, [](const Candidate& each) { return !(each.score > margin); });
  const Index count = std::min<Index>(std::ssize(negatives), options_.per_item);
  std::partial_sort(negatives.begin(), negatives.begin() + count, negatives.end(),
                    Candidate::is_harder);
  Array<float> positive_vectors({std::ssize(positives), length});
  for (Index i = 0; i < std::ssize(positives); ++i)
    extract(positives[i], &positive_vectors[i * length]);
  Array<float> negative_vectors({count, length});
  Array<float> scores({count});
  for (Index i = 0; i < count; ++i) {
    extract(negatives[i].key, &negative_vectors[i * length]);
    scores[i] = negatives[i].score;
  }
  rows.columns.insert(
      rows.columns.end(),
      {{positives_column(model), packed(std::move(positive_vectors).freeze())},
       {negatives_of(model) + ".vectors", packed(std::move(negative_vectors).freeze())},
       {negatives_of(model) + ".score", std::move(scores).freeze()},
       {negatives_of(model) + ".group", Array<int>({count}, 0).freeze()}});
}

Miner::Step Miner::step(const Round& round) const {
  std::vector<Refit> refits(models_);
  round.parallel_for(models_, [&](Index model) {
    refits[model] = refit(*this, round, model, options_, capacity_);
  });
  std::vector<Field> own;
  std::vector<Field> caches;
  std::vector<float> biases;
  bool learning = false;
  for (Index model = 0; model < models_; ++model) {
    own.push_back({message("weights.", model), refits[model].model.weights});
    biases.push_back(refits[model].model.bias);
    caches.push_back({negatives_of(model), refits[model].cache});
    caches.push_back({background_of(model), refits[model].background});
    learning |= refits[model].new_negatives > refits[model].cache.rows() / 100;
  }
  if (std::count(biases.begin(), biases.end(), never) == models_)
    throw Error("it found no positive example");
  own.push_back({"biases", Tensor::of(std::move(biases))});
  return {std::move(own), Value("fovea.negatives/1", std::move(caches)), learning};
}

Fit Miner::update(const Round& round, int mining_round, std::string type,
                  std::vector<Field> own) const {
  const Step done = step(round);
  own.insert(own.end(), done.models.begin(), done.models.end());
  Value state(std::move(type), std::move(own));
  if (!done.learning || mining_round >= options_.rounds) {
    round.conclude(!done.learning, message("mining round ", mining_round));
    return {std::move(state)};
  }
  return {std::move(state), pass(), done.working};
}

bool Miner::had_positives(const Round& round, Index model) {
  return round.rows[positives_column(model)].rows() > 0;
}

std::vector<LinearModel> Miner::models_in(const Value& state) {
  std::vector<LinearModel> models;
  const Tensor biases = state.find("biases");
  models.reserve(biases.size());
  for (Index model = 0; model < biases.size(); ++model) {
    models.push_back({expect(state, message("weights.", model), {DType::f32}, {any_size}),
                      biases.values<float>()[model]});
  }
  return models;
}

}  // namespace fovea

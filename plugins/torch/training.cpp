#include <ATen/Parallel.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <numbers>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "torch/parts.hpp"

namespace fovea {
namespace {

using RowSpan = std::span<const Index>;

constexpr Index least_steps_per_epoch = 20;
constexpr Index rows_to_probe = 8192;
constexpr int steps_to_probe = 300;

/// Keeps logits from growing without end on examples that are already right.
constexpr double label_smoothing = 0.05;

/// Adam, with a unit for each tensor in which its steps are measured.
class Optimiser {
 public:
  void add(const at::Tensor& weights, const at::Tensor& unit) {
    all_.push_back(
        {weights.requires_grad_(), unit, at::zeros_like(weights), at::zeros_like(weights)});
  }

  void step(const at::Tensor& loss, double rate) {
    loss.backward();
    const c10::AutoGradMode no_gradients(false);
    ++steps_;
    rate *= std::sqrt(1 - std::pow(0.99, steps_)) / (1 - std::pow(0.9, steps_));
    for (auto& [weights, unit, mean, square] : all_) {
      const at::Tensor gradient = std::exchange(weights.mutable_grad(), {});
      mean.lerp_(gradient, 0.1);
      square.mul_(0.99).addcmul_(gradient, gradient, 0.01).add_(1e-20);
      weights.addcdiv_(mean, square.sqrt().div_(unit), -rate);
    }
  }

 private:
  struct Entry {
    at::Tensor weights;
    at::Tensor unit;
    at::Tensor mean;
    at::Tensor square;
  };
  std::vector<Entry> all_;
  double steps_ = 0;
};

class Trainer {
 public:
  Trainer(const Module::Parts& parts, const TrainingSet& set, const TrainingOptions& options,
          const Context& context)
      : parts_(parts),
        set_(set),
        options_(options),
        context_(context),
        random_(options.seed),
        weights_(copy_of(parts.weights)) {}

  Weights train() {
    at::Tensor head_unit = at::ones_like(weights_.at("head.bias")[0]);
    if (options_.pretrained) head_unit = fit_head_alone();
    for (const auto& [name, tensor] : weights_) {
      if (name != "centring.bias")
        optimiser_.add(tensor, name.starts_with("head.") ? head_unit : unit_of(tensor));
    }

    Weights best = copy_of(weights_);
    double least = held_out_loss();
    int best_epoch = 0;
    int epoch = 0;
    while (epoch < options_.epochs && epoch - best_epoch < options_.patience) {
      const auto rate = [&](double part) {
        const double done = (epoch + part) / options_.epochs;
        return options_.learning_rate * std::min(1.0, 0.1 + 20 * done) *
               (1 + std::cos(std::numbers::pi * done)) / 2;
      };
      run_epoch(set_.examples, rate, epoch);
      ++epoch;
      const double loss = held_out_loss();
      if (loss < least || set_.held_out.empty())
        std::tie(least, best_epoch, best) = std::tuple(loss, epoch, copy_of(weights_));
    }
    if (!std::isfinite(least)) throw Error("the loss is not finite; lower 'learning_rate'");
    context_.conclude(
        best_epoch < epoch,
        message("epoch ", best_epoch, " of ", epoch, " was best",
                set_.held_out.empty() ? "" : message(", with a held-out loss of ", least)));
    if (set_.held_out.empty()) return best;

    for (const auto& [name, tensor] : weights_) tensor.detach().copy_(best.at(name));
    std::vector<std::vector<Index>> all = set_.examples;
    for (const Index row : set_.held_out) {
      if (set_.background.empty() || set_.targets.matrix<float>().row(row).back() == 0)
        all.push_back({row});
    }
    run_epoch(
        std::move(all), [&](double part) { return options_.learning_rate * (1 - part) / 4; },
        options_.epochs);
    return weights_;
  }

 private:
  static Weights copy_of(Weights weights) {
    for (auto& [name, tensor] : weights) tensor = tensor.detach().clone();
    return weights;
  }

  /// A folded filter's size says nothing of its importance, so each moves in proportion to its own.
  at::Tensor unit_of(const at::Tensor& tensor) const {
    if (!options_.pretrained || tensor.dim() < 4) return at::ones_like(tensor.flatten()[0]);
    return tensor.detach().square().mean({1, 2, 3}, true).sqrt();
  }

  at::Tensor rows_of(const Tensor& tensor, RowSpan rows) const {
    return as_torch(tensor.select(rows)).to(parts_.device).to(at::kFloat);
  }
  at::Tensor means_of(RowSpan rows) const {
    context_.throw_if_cancelled();
    return parts_.body(weights_, rows_of(set_.inputs, rows).permute({0, 3, 1, 2})).mean({2, 3});
  }
  at::Tensor fixed_means_of(RowSpan rows) const {
    const c10::AutoGradMode no_gradients(false);
    std::vector<at::Tensor> parts;
    for (std::size_t first = 0; first < rows.size(); first += 128)
      parts.push_back(
          means_of(rows.subspan(first, std::min<std::size_t>(128, rows.size() - first))));
    return at::cat(parts);
  }

  at::Tensor loss_of(const at::Tensor& means, const at::Tensor& targets) const {
    const at::Tensor logits = Module::Parts::head(weights_, means);
    if (!set_.exclusive) return at::binary_cross_entropy_with_logits(logits, targets);
    const at::Tensor smooth =
        targets * (1 - label_smoothing) + label_smoothing / static_cast<double>(targets.size(1));
    return -(logits.log_softmax(1) * smooth).sum(1).mean();
  }
  double held_out_loss() const {
    return set_.held_out.empty()
               ? 0
               : loss_of(fixed_means_of(set_.held_out), rows_of(set_.targets, set_.held_out))
                     .item<double>();
  }

  /// One view of each example, in random order, with background mixed in.
  std::vector<Index> draw(std::vector<std::vector<Index>>& examples, bool augmented) {
    random_.shuffle(examples);
    std::vector<Index> rows;
    double count = 0;
    for (const std::vector<Index>& views : examples) {
      rows.push_back(views[augmented ? random_.below(std::ssize(views)) : 0]);
      ++count;
      while (!set_.background.empty() &&
             static_cast<double>(rows.size() + 1) * options_.foreground <= count)
        rows.push_back(set_.background[random_.below(std::ssize(set_.background))]);
    }
    return rows;
  }

  /// A random head would send large, useless changes into the body (Kumar et al., 2022). Returns
  /// the head's unit.
  at::Tensor fit_head_alone() {
    std::vector<std::vector<Index>> examples = set_.examples;
    std::vector<Index> rows = draw(examples, false);
    rows.resize(std::min(std::ssize(rows), rows_to_probe));
    const at::Tensor means = fixed_means_of(rows);
    const at::Tensor targets = rows_of(set_.targets, rows);
    weights_.at("centring.bias").copy_(-means.mean(0));
    at::Tensor unit = 1 / ((means - means.mean(0)).square().sum(1).mean().sqrt() + 1e-6);
    Optimiser optimiser;
    optimiser.add(weights_.at("head.weight"), unit);
    optimiser.add(weights_.at("head.bias"), unit);
    for (int step = 0; step < steps_to_probe; ++step)
      optimiser.step(loss_of(means, targets), 0.02 * (steps_to_probe - step) / steps_to_probe);
    return unit;
  }

  template <class Rate>
  void run_epoch(std::vector<std::vector<Index>> examples, const Rate& rate, int epoch) {
    std::vector<Index> rows;
    while (std::ssize(rows) <
           least_steps_per_epoch * std::min(options_.batch, std::ssize(examples))) {
      for (const Index row : draw(examples, true)) rows.push_back(row);
    }
    const Index batch = std::min(options_.batch, std::ssize(rows) / least_steps_per_epoch);
    const Index steps = std::ssize(rows) / batch;
    for (Index step = 0; step < steps; ++step) {
      context_.progress(epoch * steps + step, (options_.epochs + 1) * steps);
      const RowSpan some = std::span(rows).subspan(step * batch, batch);
      optimiser_.step(loss_of(means_of(some), rows_of(set_.targets, some)),
                      rate(static_cast<double>(step) / static_cast<double>(steps)));
    }
  }

  const Module::Parts& parts_;
  const TrainingSet& set_;
  const TrainingOptions& options_;
  const Context& context_;
  Random random_;
  Weights weights_;
  Optimiser optimiser_;
};

}  // namespace

std::vector<Field> train_module(std::vector<Field> body, const TrainingSet& set,
                                const TrainingOptions& options, const Context& context) {
  const Index length = body.back().tensor.size();
  body.insert(body.end(), {{"centring.bias", Array<float>({length}, 0).freeze()},
                           {"head.weight", Array<float>({set.targets.cols(), length}, 0).freeze()},
                           {"head.bias", Array<float>({set.targets.cols()}, 0).freeze()}});
  const Value initial_weights("weights", std::move(body));
  Module module(initial_weights, options.device);
  at::init_num_threads();
  at::set_num_threads(context.threads());
  return translate_torch_errors([&] {
    std::vector<Field> trained = initial_weights.fields();
    std::erase_if(trained,
                  [&](const Field& field) { return module.parts().weights.contains(field.name); });
    for (const auto& [name, tensor] : Trainer(module.parts(), set, options, context).train())
      trained.push_back({name, from_torch(tensor)});
    return trained;
  });
}

}  // namespace fovea

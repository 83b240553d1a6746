#pragma once

#include <span>

#include "fovea/tensor.hpp"

namespace fovea {

/// Replaces each x, which is at most 0, with exp(x). Results stop at about 1e-22, since products of
/// smaller ones would be subnormal and slow.
void exponentiate(std::span<float> values);

/// Replaces each x, which is a normal number above 0, with log(x).
void logarithms(std::span<float> values);

/// Raises each magnitude to the power, and keeps the sign.
void signed_power(std::span<float> values, float power);

/// Turns logits into probabilities, and returns the logarithm of the sum of their exponentials.
float softmax(std::span<float> logits);
/// The same of each row.
void softmax_rows(Matrix<float> logits, std::span<float> log_sums);

/// Stands for the logarithm of 0.
inline constexpr float impossible = -1e30F;

/// Turns joint log-likelihoods into the log-odds of each against all the others.
void to_log_odds(std::span<float> scores);

float sigmoid(float logit);
/// The same of many at once.
void sigmoids(std::span<float> logits);

/// By one softmax if `exclusive`, and otherwise by a sigmoid each.
void to_probabilities(std::span<float> logits, bool exclusive);

}  // namespace fovea

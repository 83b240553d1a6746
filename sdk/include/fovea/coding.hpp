// The standard types that relate descriptors to a codebook, for encoders that need more than words.
#pragma once

#include <utility>
#include <vector>

#include "fovea/features.hpp"

namespace fovea {

/// Descriptors, each with the centre that it belongs to.
struct Assigned {
  static constexpr const char* type = "fovea.assigned/1";

  Features features;
  Tensor centres;  ///< f32, words x length of the features' magnitudes
  Tensor ids;      ///< i32, n: rows of `centres`

  Value value() const { return features.carried_by(type, {{"centres", centres}, {"ids", ids}}); }
  static Assigned from(const Value& value) {
    const Features features = Features::from(value);
    const Tensor centres = expect(value, "centres", {DType::f32}, {any_size, any_size});
    return {features, centres,
            expect_indices(value, "ids", features.places.rows(), centres.rows())};
  }
};

/// Gaussians with diagonal covariances.
struct Gaussians {
  Tensor means;      ///< f32, components x length
  Tensor variances;  ///< likewise
  Tensor priors;     ///< f32, components

  std::vector<Field> fields() const {
    return {{"means", means}, {"variances", variances}, {"priors", priors}};
  }
  static Gaussians in(const Value& value) {
    const Tensor means = expect(value, "means", {DType::f32}, {any_size, any_size});
    return {means, expect(value, "variances", {DType::f32}, {means.rows(), means.cols()}),
            expect(value, "priors", {DType::f32}, {means.rows()})};
  }
};

/// Descriptors, each shared among the components of a mixture. Tiny shares are left out.
struct Posteriors {
  static constexpr const char* type = "fovea.posteriors/1";

  Features features;
  Gaussians mixture;
  Tensor rows;        ///< i32, m: of the descriptors
  Tensor components;  ///< i32, m
  Tensor shares;      ///< f32, m; those of a descriptor sum to 1

  Value value() const {
    std::vector<Field> fields = mixture.fields();
    fields.insert(fields.end(), {{"rows", rows}, {"components", components}, {"shares", shares}});
    return features.carried_by(type, std::move(fields));
  }
  static Posteriors from(const Value& value) {
    const Features features = Features::from(value);
    const Gaussians mixture = Gaussians::in(value);
    const Tensor shares = expect(value, "shares", {DType::f32}, {any_size});
    return {features, mixture, expect_indices(value, "rows", shares.rows(), features.places.rows()),
            expect_indices(value, "components", shares.rows(), mixture.means.rows()), shares};
  }
};

}  // namespace fovea

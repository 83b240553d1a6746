#include <fovea/plugin.hpp>
#include <iterator>
#include <utility>
#include <vector>

// An estimator: `collect` takes rows from each training item, `update` turns all of them into a
// state, and `restore` hands that state to `process`.
struct NearestMean : fovea::Estimator {
  static constexpr fovea::About about{"my_plugin.nearest_mean",
                                      "Picks the class with the nearest mean."};

  fovea::Input<fovea::Vectors> vectors{this, "vectors", "One row for each example."};
  fovea::FitInput<fovea::Labels> labels{this, "labels", "One class for each row."};
  fovea::Output<fovea::Scores> scores{this, "scores", "Minus the squared distance to each mean."};

  fovea::Rows collect(const fovea::Item& item) const override {
    const fovea::Tensor classes = item[labels].classes;
    if (classes.cols() != 1) throw fovea::Error("it needs exactly one class for each row");
    return {{"vectors", item[vectors].rows}, {"classes", classes}};
  }

  fovea::Fit update(const fovea::Round& round) const override {
    const auto rows = round.rows["vectors"].matrix<float>();
    const auto classes = round.rows["classes"].values<int>();
    fovea::Array<float> mean({std::ssize(round.classes()), rows.cols}, 0);
    std::vector<float> seen(round.classes().size());
    for (fovea::Index i = 0; i < rows.rows; ++i) {
      const float count = ++seen.at(classes[i]);
      const auto own = mean.matrix().row(classes[i]);
      for (fovea::Index k = 0; k < rows.cols; ++k) own[k] += (rows(i, k) - own[k]) / count;
    }
    return {fovea::Value("my_plugin.means/1", {{"means", std::move(mean).freeze()}})};
  }

  void restore(const fovea::Value& state) override {
    means = fovea::expect(state, "means", {fovea::DType::f32}, {fovea::any_size, fovea::any_size});
  }

  void process(fovea::Item& item) const override {
    const fovea::Vectors given = item[vectors];
    const auto rows = given.matrix();
    const auto mean = means.matrix<float>();
    if (rows.cols != mean.cols)
      throw fovea::Error("expected ", mean.cols, " values, not ", rows.cols);
    fovea::Array<float> out({rows.rows, mean.rows}, 0);
    for (fovea::Index i = 0; i < rows.rows; ++i) {
      for (fovea::Index c = 0; c < mean.rows; ++c) {
        for (fovea::Index k = 0; k < rows.cols; ++k) {
          out.matrix()(i, c) -= (rows(i, k) - mean(c, k)) * (rows(i, k) - mean(c, k));
        }
      }
    }
    item.set(scores, {std::move(out).freeze(), given.regions});
  }

  fovea::Tensor means;
};

FOVEA_NODE(NearestMean);

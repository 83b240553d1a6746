#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cases.hpp"
#include "common/dense_sift.hpp"
#include "common/kmeans.hpp"
#include "common/mixture.hpp"
#include "common/pca.hpp"
#include "common/products.hpp"
#include "common/residuals.hpp"
#include "common/vectors.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

constexpr Index reduced_dimension = 64;
constexpr Index components = 256;
constexpr int iterations = 5;

/// Each photo's RootSIFT, without flat patches and shortened by PCA.
std::vector<Tensor> descriptors_of(const Images& photos) {
  std::vector<Tensor> all;
  for (const Image& photo : photos) {
    const Tensor roots = unit_roots(dense_sift(photo, {.step = 8}).descriptors);
    std::vector<Index> rows = all_rows(roots.rows());
    std::erase_if(rows, [&](Index row) {
      return dot(roots.matrix<float>().row(row), roots.matrix<float>().row(row)) == 0;
    });
    all.push_back(roots.select(rows));
  }
  const PackedRows axes(
      principal_components(all.at(0).matrix<float>(), reduced_dimension, 0).axes.matrix<float>());
  for (Tensor& rows : all) {
    Array<float> shorter({rows.rows(), reduced_dimension});
    axes.products(rows.matrix<float>(), shorter.matrix());
    rows = std::move(shorter).freeze();
  }
  return all;
}

/// Every `step`th row, from `first`.
Tensor sample_of(const std::vector<Tensor>& all, Index first, Index step) {
  std::vector<float> values;
  for (const Tensor& rows : all) {
    for (Index row = first; row < rows.rows(); row += step)
      values.insert(values.end(), rows.matrix<float>().row(row).begin(),
                    rows.matrix<float>().row(row).end());
  }
  const Shape shape{std::ssize(values) / reduced_dimension, reduced_dimension};
  return Tensor::of(std::move(values), shape);
}

/// Both start from 5 rounds of k-means.
Gaussians vlfeat_mixture(const Tensor& points) {
  const std::unique_ptr<VlKMeans, decltype(&vl_kmeans_delete)> start(
      vl_kmeans_new(VL_TYPE_FLOAT, VlDistanceL2), vl_kmeans_delete);
  vl_kmeans_set_max_num_iterations(start.get(), 5);
  vl_kmeans_set_initialization(start.get(), VlKMeansRandomSelection);
  const std::unique_ptr<VlGMM, decltype(&vl_gmm_delete)> gmm(
      vl_gmm_new(VL_TYPE_FLOAT, reduced_dimension, components), vl_gmm_delete);
  vl_gmm_set_kmeans_init_object(gmm.get(), start.get());
  vl_gmm_set_initialization(gmm.get(), VlGMMKMeans);
  vl_gmm_set_max_num_iterations(gmm.get(), iterations);
  vl_gmm_cluster(gmm.get(), points.bytes().data(), points.rows());
  const auto copy = [](const void* data, const Shape& shape) {
    return Tensor::of(std::vector(static_cast<const float*>(data),
                                  static_cast<const float*>(data) + shape.size()),
                      shape);
  };
  return {copy(vl_gmm_get_means(gmm.get()), {components, reduced_dimension}),
          copy(vl_gmm_get_covariances(gmm.get()), {components, reduced_dimension}),
          copy(vl_gmm_get_priors(gmm.get()), {components})};
}

Features placeless(const Tensor& rows) {
  return {rows, Array<float>({rows.rows(), 4}).freeze(), {}};
}

}  // namespace

void add_encoding_cases(const Images& photos) {
  vl_set_num_threads(1);
  const std::vector<Tensor> all = descriptors_of(photos);
  const Tensor sample = sample_of(all, 0, 3);
  const auto ours = [](const Tensor& points) {
    return fit_mixture(points, {components, iterations, 0}).gaussians;
  };
  const Gaussians gaussians = ours(sample);
  const Tensor unseen = sample_of(all, 1, 30);
  const auto likelihood = [&](const Gaussians& fitted) {
    return Mixture(fitted).shares(unseen.matrix<float>()).log_likelihood() /
           static_cast<double>(unseen.rows());
  };
  const std::string fitting = message("mixture, ", sample.rows(), " x 64, 256 components");
  benchmark::AddCustomContext(
      fitting, message("log-likelihood of other points ", likelihood(gaussians), " and ",
                       likelihood(vlfeat_mixture(sample))));
  add(fitting + "/Fovea", std::vector{sample}, ours);
  add(fitting + "/VLFeat", std::vector{sample}, vlfeat_mixture);

  add("Fisher vector, 256 components/Fovea", all,
      [=, mixture = Mixture(gaussians)](const Tensor& rows) {
        Shares shares = mixture.shares(rows.matrix<float>());
        return fisher_vector(
            {placeless(rows), gaussians, Tensor::of(std::move(shares.rows)),
             Tensor::of(std::move(shares.components)), Tensor::of(std::move(shares.values))},
            true);
      });
  add("Fisher vector, 256 components/VLFeat", all,
      [=](const Tensor& rows) { return vlfeat::fisher(rows, gaussians, VL_FISHER_FLAG_IMPROVED); });

  const Tensor centres = gaussians.means;
  add("VLAD, 256 words/Fovea", all, [=](const Tensor& rows) {
    return vlad({placeless(rows), centres, Tensor::of(nearest_centres(rows, centres))}, 0.5, true);
  });
  const std::shared_ptr<VlKMeans> words(vl_kmeans_new(VL_TYPE_FLOAT, VlDistanceL2),
                                        vl_kmeans_delete);
  vl_kmeans_set_centers(words.get(), centres.bytes().data(), reduced_dimension, components);
  add("VLAD, 256 words/VLFeat", all, [=](const Tensor& rows) {
    std::vector<vl_uint32> ids(rows.rows());
    vl_kmeans_quantize(words.get(), ids.data(), nullptr, rows.bytes().data(), rows.rows());
    return vlfeat::vlad(rows, centres, std::vector<int>(ids.begin(), ids.end()),
                        VL_VLAD_FLAG_SQUARE_ROOT | VL_VLAD_FLAG_NORMALIZE_COMPONENTS);
  });
}

}  // namespace fovea

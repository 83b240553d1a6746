#include <algorithm>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "common/clustering.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Ten starts compete on a sample, and the best goes on with all the points.
Clustering kmeans_from_best_start(const Tensor& points, Index clusters, const Round& round) {
  KMeansOptions options{clusters, 300, round.seed, 0.001};
  std::vector<Index> some = all_rows(points.rows());
  Random(round.seed).shuffle(some);
  some.resize(std::min(points.rows(), std::max<Index>(4000, 100 * clusters)));
  const Tensor sample = points.select(some);
  if (sample.rows() == points.rows() || count_distinct(sample, clusters) < clusters)
    return best_kmeans(points, options, 10, round);
  options.start = best_kmeans(sample, options, 10, round).centres;
  return kmeans(points, options, round);
}

struct ClusterGroups : Estimator {
  static constexpr About about{
      "cluster.groups",
      "Sorts images into groups of similar ones, without labels. It learns from a sample if they "
      "are too many for the method, and says so."};

  Input<Vectors> vectors{this, "vectors", "One row for the image, or one for each box."};
  Output<Groups> groups{this, "groups", "One for each row."};
  Param<int> size{
      this, "size", 10, "The number of groups; for mean_shift their limit.", {1, 100'000}};
  Param<std::string> method{this, "method", "kmeans", "As in the codebook of that name.",
                            one_of({"kmeans", "agglomerative", "mean_shift", "spectral"})};

  Index limit() const {
    if (*method == "kmeans") return 200'000;
    if (*method == "spectral") return most_for_spectral;
    return *method == "mean_shift" ? most_for_mean_shift : most_for_ward;
  }

  Pass first_pass() const override { return {.items = limit(), .limits = {{.count = limit()}}}; }
  Rows collect(const Item& item) const override {
    return {{"vectors", finite(item[vectors].rows)}};
  }

  Prototypes cluster(const Tensor& points, const Round& round) const {
    if (*method == "kmeans") return Prototypes::of(kmeans_from_best_start(points, *size, round));
    if (*method == "spectral") return spectral_clusters(points, *size, 10, round);
    return *method == "mean_shift" ? mean_shift(points, *size, 0, round)
                                   : agglomerate(points, *size, round);
  }

  Fit update(const Round& round) const override {
    const Tensor points = round.rows["vectors"];
    if (points.cols() == 0) throw Error("the vectors are empty");
    if (points.rows() == limit())
      round.note(message(*method, " learns from a sample of ", limit()));
    const Prototypes found = cluster(points, round);
    round.conclude(found.converged, found.how);
    return {found.value()};
  }

  void restore(const Value& state) override { search = PrototypeSearch(state); }

  void process(Item& item) const override {
    const Vectors given = item[vectors];
    const Tensor ids = search.clusters_of(finite(given.rows));
    std::vector<float> distances;
    for (const int id : ids.values<int>())
      distances.push_back(std::sqrt(squared_distance(given.matrix().row(std::ssize(distances)),
                                                     search.centres().matrix<float>().row(id))));
    item.set(groups, {ids, Tensor::of(std::move(distances))});
  }

  PrototypeSearch search;
};

FOVEA_NODE(ClusterGroups);

}  // namespace
}  // namespace fovea

#pragma once

#include <optional>

#include "common/cell_search.hpp"
#include "common/kmeans.hpp"
#include "common/shortlists.hpp"
#include "fovea/value.hpp"

namespace fovea {

/// The result of any clustering: a new point belongs to the cluster of its nearest prototype.
struct Prototypes {
  static Prototypes of(const Clustering& kmeans) {
    return {kmeans.centres, {}, kmeans.converged, message(kmeans.iterations, " iterations")};
  }

  Value value() const {
    return {"fovea.prototypes/1",
            {{"centres", points},
             {"clusters", clusters},
             {"cells", shortlists.cells},
             {"shortlists", shortlists.lists}}};
  }

  Tensor points;      ///< u8 or f32
  Tensor clusters{};  ///< i32, of each point, with no number missing; absent if each is its own
  bool converged = true;
  std::string how = "solved directly";
  Shortlists shortlists{};
};

class PrototypeSearch {
 public:
  PrototypeSearch() = default;
  /// It uses their shortlists, if they have any, unless `exact`.
  explicit PrototypeSearch(const Value& prototypes, bool exact = false);

  /// f32: the mean prototype of each cluster.
  const Tensor& centres() const { return centres_; }
  Tensor clusters_of(const Tensor& points) const;

 private:
  NearestCentre search_;
  std::optional<CellSearch> quick_search_;
  bool floats_ = false;
  Tensor clusters_;
  Tensor centres_;
};

}  // namespace fovea

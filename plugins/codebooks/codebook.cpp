#include "codebooks/codebook.hpp"

#include "common/vectors.hpp"

namespace fovea {

void Codebook::prepare() {
  if (*samples < *size)
    throw Error("'samples' (", *samples, ") must be at least 'size' (", *size, ")");
}

Rows Codebook::collect(const Item& item) const {
  return {{"descriptors", finite(item[features].magnitudes())}};
}

void Codebook::set_words(Item& item, const Features& given, const Tensor& ids,
                         const Tensor& centres) const {
  item.set(words, {ids, given.places, given.frame, centres.rows()});
  item.set(assigned, {given, centres, ids});
}

Fit NearestCodebook::update(const Round& round) const {
  constexpr double least_recall = 0.965;
  const Tensor descriptors = round.rows["descriptors"];
  Prototypes found = cluster(descriptors, round);
  if (!*exact)
    found.shortlists =
        learn_shortlists(found.points.dtype() == DType::f32 ? as_floats(descriptors) : descriptors,
                         found.points, least_recall, round.seed, round);
  round.conclude(found.converged, found.how);
  return {found.value()};
}

void NearestCodebook::restore(const Value& state) {
  search_ = PrototypeSearch(state, *exact);
  if (search_.centres().rows() > *size) throw Error("it has more words than 'size'");
}

void NearestCodebook::process(Item& item) const {
  const Features given = item[features];
  set_words(item, given, search_.clusters_of(finite(given.magnitudes())), search_.centres());
}

}  // namespace fovea

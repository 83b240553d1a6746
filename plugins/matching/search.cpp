#include <algorithm>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "fovea/plugin.hpp"
#include "matching/gallery.hpp"
#include "matching/inverted_index.hpp"

namespace fovea {
namespace {

Words sorted(const Words& words) {
  std::vector<Index> order = all_rows(words.ids.rows());
  const auto ids = words.ids.values<int>();
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return ids[a] < ids[b]; });
  return {words.ids.select(order), finite(words.places.select(order)), words.frame,
          words.vocabulary};
}

struct Search : Estimator {
  static constexpr About about{"match.search",
                               "Finds the training images that show the same scene or object: by "
                               "tf-idf in an inverted index, and then by how many words agree in "
                               "their geometry. The model holds every image's words."};

  Input<Words> words{this, "words",
                     "Of keypoints with a size and direction, from a large vocabulary."};
  FitInput<Labels> labels{
      this, "labels", "The image's class or, with the data source's 'label_by: file', its name."};
  Output<Scores> scores{this, "scores",
                        "For each class, of its best image: the agreeing words, plus the cosine. "
                        "With too few it answers 'unknown'."};
  Param<int> shortlist{
      this, "shortlist", 50, "Check the geometry of this many images.", {0, 100'000}};
  Param<int> min_matches{
      this, "min_matches", 6, "An image is a match from this many agreeing words.", {0, 100'000}};

  Rows collect(const Item& item) const override {
    const Words given = sorted(item[words]);
    Rows rows = gallery_rows(given.ids, given.places, given.frame, item[labels]);
    rows.columns.push_back({"vocabulary", Tensor::scalar(given.vocabulary)});
    return rows;
  }

  Fit update(const Round& round) const override {
    std::vector<Field> fields = gallery_state(round, *min_matches);
    fields.insert(fields.end(), {{"vocabulary", round.rows["vocabulary"].slice(0, 1)},
                                 {"class_count", Tensor::scalar(std::ssize(round.classes()))}});
    return {Value("match.search/1", std::move(fields))};
  }

  void restore(const Value& state) override {
    constexpr Index most_words = 16'000'000;
    vocabulary = state["vocabulary"].value<Index>();
    class_count = state["class_count"].value<Index>();
    if (vocabulary < 0 || vocabulary > most_words) throw Error("its sizes are out of range");
    expect_indices(state, "values", any_size, vocabulary);
    images = gallery_in(state);
    for (const GalleryImage& image : images) {
      const auto own = image.values.values<int>();
      if (image.label >= class_count || !std::is_sorted(own.begin(), own.end()))
        throw Error("an image's words or class are out of order");
      documents.push_back({own, image.places});
    }
    index = InvertedIndex(documents, vocabulary);
  }

  void process(Item& item) const override {
    const Words given = sorted(item[words]);
    if (given.vocabulary != vocabulary)
      throw Error("the vocabulary has ", given.vocabulary, " words, and the index has ",
                  vocabulary);
    if (class_count > std::ssize(item.classes()))
      throw Error("it was fitted on more classes than the model has");
    const Document query{given.ids.values<int>(), given.places.matrix<float>()};
    std::vector<float> merits = index.cosines(query);
    std::vector<Index> order = all_rows(std::ssize(merits));
    const auto last = order.begin() + std::min<Index>(*shortlist, std::ssize(order));
    std::partial_sort(order.begin(), last, order.end(), [&](Index a, Index b) {
      return std::tie(merits[b], a) < std::tie(merits[a], b);
    });
    // Below 1, so that the cosine only breaks ties.
    for (float& cosine : merits) cosine = std::min(cosine, 0.999F);
    for (auto d = order.begin(); d != last; ++d)
      merits[*d] += static_cast<float>(agreeing_words(query, documents[*d]));
    Array<float> best({1, class_count}, 0);
    Array<std::uint8_t> matched({1, class_count}, 0);
    const auto enough = std::max(static_cast<float>(*min_matches), FLT_MIN);
    for (std::size_t d = 0; d < images.size(); ++d) {
      best[images[d].label] = std::max(best[images[d].label], merits[d]);
      if (merits[d] >= enough) matched[images[d].label] = 1;
    }
    Scores found;
    found.rows = std::move(best).freeze();
    found.chosen = std::move(matched).freeze();
    found.rest = Tensor::of<float>({enough});
    item.set(scores, found);
  }

  Index vocabulary = 0;
  Index class_count = 0;
  std::vector<GalleryImage> images;
  std::vector<Document> documents;
  InvertedIndex index;
};

FOVEA_NODE(Search);

}  // namespace
}  // namespace fovea

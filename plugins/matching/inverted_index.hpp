// Search among bags of visual words (Sivic and Zisserman, 2003).
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "fovea/features.hpp"

namespace fovea {

/// An image's words, in rising order, with their places as in Keypoints.
struct Document {
  std::span<const int> words;
  Matrix<const float> places;
};

class InvertedIndex {
 public:
  InvertedIndex() = default;
  InvertedIndex(std::span<const Document> documents, Index vocabulary);

  /// With each document, of tf-idf vectors that take the root of each count, to damp repeated
  /// texture.
  std::vector<float> cosines(const Document& query) const;

 private:
  struct Posting {
    int document = 0;
    float weight = 0;
  };
  /// The words that occur, and their weights at unit length.
  std::vector<std::pair<int, float>> weights_of(const Document& document) const;

  Index documents_ = 0;
  std::vector<float> rarities_;
  std::vector<std::vector<Posting>> postings_;
};

/// The most words of the two that agree on one shift, turn and scale. Each pair of equal words
/// proposes one, and does not count for it (Philbin et al., 2007).
Index agreeing_words(const Document& query, const Document& other);

}  // namespace fovea

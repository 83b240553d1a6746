#include "matching/inverted_index.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace fovea {
namespace {

/// A word with more pairs than this is texture, and says nothing of the geometry.
constexpr Index most_pairs_of_a_word = 4;
constexpr std::size_t most_proposals = 64;
constexpr float most_change = 0.35F;  ///< of the turn in radians, and of the logarithm of the scale

using Complex = std::complex<float>;

/// Two keypoints, and the turn and scale from one to the other.
struct Pair {
  int word;
  Complex from;
  Complex to;
  Complex change;
  float size;
};

Index run_length(std::span<const int> words, Index first) {
  return std::upper_bound(words.begin() + first, words.end(), words[first]) - words.begin() - first;
}

std::vector<Pair> pairs_of(const Document& a, const Document& b) {
  std::vector<Pair> pairs;
  for (Index i = 0, j = 0; i < std::ssize(a.words) && j < std::ssize(b.words);) {
    if (a.words[i] != b.words[j]) {
      ++(a.words[i] < b.words[j] ? i : j);
      continue;
    }
    const Index in_a = run_length(a.words, i);
    const Index in_b = run_length(b.words, j);
    for (Index k = 0; k < in_a * in_b && in_a * in_b <= most_pairs_of_a_word; ++k) {
      const auto p = a.places.row(i + k / in_b);
      const auto q = b.places.row(j + k % in_b);
      if (p[2] > 0 && q[2] > 0)
        pairs.push_back(
            {a.words[i], {p[0], p[1]}, {q[0], q[1]}, std::polar(q[2] / p[2], q[3] - p[3]), q[2]});
    }
    i += in_a;
    j += in_b;
  }
  return pairs;
}

}  // namespace

InvertedIndex::InvertedIndex(std::span<const Document> documents, Index vocabulary)
    : documents_(std::ssize(documents)), rarities_(vocabulary), postings_(vocabulary) {
  for (const Document& document : documents) {
    for (Index i = 0; i < std::ssize(document.words); i += run_length(document.words, i))
      ++rarities_[document.words[i]];
  }
  for (float& count : rarities_)
    count = std::log(static_cast<float>(documents_ + 1) / std::max(count, 1.0F));
  for (int d = 0; d < documents_; ++d) {
    for (const auto& [word, weight] : weights_of(documents[d]))
      postings_[word].push_back({d, weight});
  }
}

std::vector<std::pair<int, float>> InvertedIndex::weights_of(const Document& document) const {
  std::vector<std::pair<int, float>> weights;
  float squares = 0;
  for (Index i = 0, count = 0; i < std::ssize(document.words); i += count) {
    count = run_length(document.words, i);
    weights.emplace_back(document.words[i],
                         std::sqrt(static_cast<float>(count)) * rarities_[document.words[i]]);
    squares += weights.back().second * weights.back().second;
  }
  for (auto& [word, weight] : weights) weight /= std::sqrt(squares);
  return weights;
}

std::vector<float> InvertedIndex::cosines(const Document& query) const {
  std::vector<float> sums(documents_);
  for (const auto& [word, weight] : weights_of(query)) {
    for (const Posting& posting : postings_[word])
      sums[posting.document] += weight * posting.weight;
  }
  return sums;
}

Index agreeing_words(const Document& query, const Document& other) {
  const std::vector<Pair> pairs = pairs_of(query, other);
  Index most = 0;
  for (std::size_t i = 0; i < pairs.size(); i += 1 + pairs.size() / most_proposals) {
    const Pair& proposal = pairs[i];
    Index count = 0;
    int last_word = -1;
    for (const Pair& pair : pairs) {
      if (pair.word == last_word || pair.word == proposal.word ||
          std::norm(pair.change - proposal.change) >
              most_change * most_change * std::norm(proposal.change))
        continue;
      // One keypoint's turn and scale are rough, so the error may grow with the distance from it.
      const Complex offset = proposal.change * (pair.from - proposal.from);
      if (std::norm(proposal.to + offset - pair.to) >
          0.02F * std::norm(offset) + 0.04F * pair.size * pair.size)
        continue;
      last_word = pair.word;
      ++count;
    }
    most = std::max(most, count);
  }
  return most;
}

}  // namespace fovea

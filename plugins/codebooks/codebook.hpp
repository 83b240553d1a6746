#pragma once

#include <cstdint>

#include "common/clustering.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

/// The ports and parameters that all learnt codebooks share, so that any can stand in for another.
struct Codebook : Estimator {
  Codebook(int default_size, int default_samples, int most_samples = INT32_MAX)
      : size{this, "size", default_size, "The number of words.", {1, 1'000'000}},
        images{
            this, "images", 100, "Learn from this many training images, or 0 for all.", {.min = 0}},
        samples{this,
                "samples",
                default_samples,
                "Learn from this many of their descriptors.",
                {1, static_cast<double>(most_samples)}} {}

  Input<Features> features{
      this, "features", "Descriptors of any length. Binary ones are compared by Hamming distance."};
  Output<Words> words{this, "words", "One for each descriptor."};
  Output<Assigned> assigned{this, "assigned",
                            "The same with the descriptors and centres, for encoder.vlad."};
  Param<int> size;
  Param<int> images;
  Param<int> samples;

  void prepare() override;
  Pass first_pass() const final { return {.items = *images, .limits = {{.count = *samples}}}; }
  /// The column "descriptors" has their magnitudes.
  Rows collect(const Item& item) const final;

  /// `centres` is f32.
  void set_words(Item& item, const Features& given, const Tensor& ids, const Tensor& centres) const;
};

/// A codebook that gives a descriptor the word of its nearest prototype.
struct NearestCodebook : Codebook {
  using Codebook::Codebook;

  Param<bool> exact{this, "exact", false,
                    "Compare each descriptor with every word. Otherwise a large vocabulary is "
                    "searched by shortlists, which is about three times as fast and finds the "
                    "nearest word for over 95% of descriptors like those it learnt from."};

  virtual Prototypes cluster(const Tensor& descriptors, const Round& round) const = 0;

  Fit update(const Round& round) const final;
  void restore(const Value& state) final;
  void process(Item& item) const final;

 private:
  PrototypeSearch search_;
};

}  // namespace fovea

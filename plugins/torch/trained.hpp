#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/classifier.hpp"
#include "torch/module.hpp"

namespace fovea {

/// A classifier that trains a network by gradient descent. Each of its vectors is a square of
/// cells.
struct TrainedNetwork : ClassifierPorts {
  TrainedNetwork(int default_epochs, int default_batch, double default_rate)
      : epochs{this,
               "epochs",
               default_epochs,
               "The most passes over the examples. The learning rate falls to 0 over them.",
               {1, 100'000}},
        batch{this, "batch", default_batch, "Examples in a step.", {1, 65536}},
        learning_rate{
            this, "learning_rate", default_rate, "The largest size of a step.", {1e-9, 1}} {}

  Output<Vectors> learnt{this, "vectors",
                         "What the head reads, for another classifier or for box regression."};
  Param<int> epochs;
  Param<int> batch;
  Param<double> learning_rate;
  Param<double> hold_out{
      this,
      "hold_out",
      0.1,
      "The share of the images that chooses the best epoch. They join one last epoch.",
      {0, 0.5}};
  Param<int> patience{
      this, "patience", 3, "Stop after this many epochs without a gain on them.", {.min = 1}};
  Param<double> foreground{this,
                           "foreground",
                           0.25,
                           "For boxes: the share of each batch that shows an object.",
                           {0.01, 1}};
  Param<int> memory{
      this,
      "cache_mb",
      2000,
      "Megabytes of examples to keep, at 2 bytes a value. Beyond that it samples them, and warns.",
      {1, 1'000'000}};
  Param<std::string> device = device_param(this);

  /// The first weights, which end with the last layer's biases, and the shape of an example.
  struct Start {
    std::vector<Field> weights;
    Index side = 0;
    Index channels = 0;
    bool pretrained = false;
  };
  virtual Start start(Index length, const Round& round) const = 0;

  /// The side of a square of cells with these channels, or 0 if the length makes none.
  static Index side_of(Index length, Index channels);

  /// A few items tell the vectors' length, so that a mistake shows early and the sample can be
  /// sized.
  Pass first_pass() const final { return {.items = 10}; }
  Rows collect(const Item& item) const final;
  Fit update(const Round& round) const final;
  void restore(const Value& state) final;
  void process(Item& item) const final { process_batch({&item, 1}); }
  void process_batch(std::span<Item> items) const final;

 private:
  TrainingSet training_set(const Round& round) const;
  Fit plan(const Round& round) const;
  Index row_limit(Index length) const {
    return std::max<Index>(2, (Index{*memory} << 20) / (2 * length));
  }

  Shape example_;
  bool exclusive_ = true;
  Index class_count_ = 0;
  Index feature_count_ = 0;
  std::unique_ptr<Module> module_;
};

}  // namespace fovea

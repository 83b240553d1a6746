// Networks on LibTorch, whose headers stay behind this one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fovea/declare.hpp"
#include "networks/resnet.hpp"

namespace fovea {

inline Param<std::string> device_param(Node* node) {
  Allowed devices = one_of({"auto", "cpu", "cuda"});
  devices.flags = FOVEA_PARAM_LITERAL | FOVEA_PARAM_RUNTIME;
  return {node, "device", "auto", "auto takes CUDA if LibTorch has it and finds a GPU.", devices};
}

/// Blocks of a ResNet or, if the weights have none, a LeNet-style network; and perhaps a linear
/// head. Activations are f32, count x height x width x channels.
class Module {
 public:
  Module(const Value& weights, const std::string& device);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  Tensor cells(const Tensor& input) const;
  /// The head's logits, from the mean of the cells.
  Tensor logits(const Tensor& cells) const;

  struct Parts;
  Parts& parts() { return *parts_; }

 private:
  std::unique_ptr<Parts> parts_;
};

/// Random weights of two convolutions, each with pooling, and a dense layer, for inputs of this
/// side.
std::vector<Field> lenet_weights(Index side, Index channels, Index width, Index hidden,
                                 std::uint64_t seed);

struct TrainingSet {
  Tensor inputs;          ///< u16 holding bfloat16, rows x height x width x channels
  Tensor targets;         ///< f32, rows x outputs
  bool exclusive = true;  ///< one softmax over the outputs, or else a sigmoid for each
  /// Rows to learn from. An epoch takes one of each list, which are the views of one example.
  std::vector<std::vector<Index>> examples{};
  std::vector<Index> background{};  ///< rows that fill up each batch
  std::vector<Index> held_out{};
};

struct TrainingOptions {
  int epochs = 0;
  int patience = 0;
  Index batch = 0;
  double foreground = 0;  ///< the share of a batch that is not background
  double learning_rate = 0;
  bool pretrained =
      false;  ///< the head is fitted alone first, and steps are relative to each filter's size
  std::string device;
  std::uint64_t seed = 0;
};

/// Adds a head to the body, trains both, and returns the weights of the epoch that did best on the
/// held-out rows, after one low-learning-rate epoch on all rows. Fields of `body` that are not
/// weights or biases are returned unchanged.
std::vector<Field> train_module(std::vector<Field> body, const TrainingSet& set,
                                const TrainingOptions& options, const Context& context);

}  // namespace fovea

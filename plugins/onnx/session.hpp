#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

/// A model in ONNX Runtime. It runs on the calling thread, and many may call it at once.
class OnnxSession {
 public:
  /// `model` is serialized and untrusted: the runtime gets only its sanitized form. It must have
  /// one input of four axes.
  explicit OnnxSession(std::span<const char> model);
  OnnxSession(const OnnxSession&) = delete;
  OnnxSession& operator=(const OnnxSession&) = delete;
  ~OnnxSession();

  /// The size of each axis, or -1 where it is free.
  const std::vector<Index>& input_shape() const { return input_shape_; }
  const std::vector<std::string>& output_names() const { return output_names_; }

  /// All outputs. They and the input are f32.
  std::vector<Tensor> run(const Tensor& input) const;

 private:
  struct Runtime;

  std::unique_ptr<Runtime> runtime_;
  std::string input_name_;
  std::vector<Index> input_shape_;
  std::vector<std::string> output_names_;
};

}  // namespace fovea

#include <algorithm>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"
#include "networks/checkpoint_config.hpp"
#include "networks/network.hpp"
#include "onnx/channel_axis.hpp"
#include "onnx/model_bytes.hpp"
#include "onnx/session.hpp"

namespace fovea {
namespace {

/// One picture's rows x columns, as columns x rows in this shape.
Tensor turned(const Tensor& tensor, Index rows, const Shape& shape) {
  Array<float> out(shape);
  const Index cols = tensor.size() / rows;
  cv::Mat target(static_cast<int>(cols), static_cast<int>(rows), CV_32F, out.data());
  cv::transpose(as_mat(tensor.reshaped({rows, cols})), target);
  return std::move(out).freeze();
}

/// For a network of one channel.
Tensor brightness(const Tensor& picture) {
  const Shape& shape = picture.shape();
  cv::Mat grey;
  cv::cvtColor(as_mat(picture.reshaped({shape[1], shape[2], 3})), grey, cv::COLOR_RGB2GRAY);
  return as_tensor(grey).reshaped({1, shape[1], shape[2], 1});
}

/// A transformer's tokens end with one for each patch. The patches' side is the least that gives no
/// more patches than tokens. The first token that is left over is the class token.
NetworkOutput from_tokens(const Tensor& tokens, Index height, Index width) {
  constexpr Index most_other_tokens = 8;
  const Index count = tokens.shape()[1];
  const Tensor rows = tokens.reshaped({count, tokens.shape()[2]});
  for (Index side = 1; side <= std::min(height, width); ++side) {
    const Index others = count - (height / side) * (width / side);
    if (others < 0) continue;
    if (others > most_other_tokens) break;
    return {
        rows.slice(others, count - others).reshaped({1, height / side, width / side, rows.cols()}),
        others > 0 ? rows.slice(0, 1) : Tensor()};
  }
  return {rows.reshaped({1, 1, count, rows.cols()})};
}

struct InputForm {
  static InputForm of(const std::vector<Index>& shape) {
    const auto is_channels = [](Index axis) { return axis == 1 || axis == 3; };
    const bool last = is_channels(shape[3]) && !is_channels(shape[1]);
    const Index channels = shape[last ? 3 : 1] < 0 ? 3 : shape[last ? 3 : 1];
    const auto sides = std::span(shape).subspan(last ? 1 : 2, 2);
    if (shape[0] > 1 || !is_channels(channels) || std::max(sides[0], sides[1]) > 4096) {
      throw Error("the model's input is ", shape[0], " x ", shape[1], " x ", shape[2], " x ",
                  shape[3],
                  ", and must be one image of 1 or 3 channels and at most 4096 pixels a side");
    }
    return {last, channels, {static_cast<int>(sides[1]), static_cast<int>(sides[0])}};
  }

  int get_channel_axis() const { return channels_last ? 3 : 1; }
  Shape get_shape(Index height, Index width) const {
    return channels_last ? Shape{1, height, width, channels} : Shape{1, channels, height, width};
  }

  bool channels_last = false;
  Index channels = 3;
  cv::Size size;  ///< empty if it is free
};

/// Returns the axis of the output of `model` that holds the channels. That is 1 or 3 for a map, and
/// 1 or 2 for tokens. Where the graph does not determine it, the output's shape at `size` does.
int find_channel_axis(const Tensor& model, cv::Size size) {
  const OnnxSession session(model.bytes());
  const InputForm form = InputForm::of(session.input_shape());
  const auto traced_axis = trace_channel_axis(model, form.get_channel_axis());
  if (traced_axis && !traced_axis->is_reshaped) return traced_axis->index;
  // In a square, the two spatial axes are equal. A second size separates them from the channels.
  const int side_length = std::max(size.width, size.height);
  const std::vector<cv::Size> probe_sizes =
      form.size.empty()
          ? std::vector<cv::Size>{{side_length, side_length}, {224, 224}, {448, 448}, size}
          : std::vector{form.size};
  std::optional<Shape> ambiguous_shape;
  for (const auto& [width, height] : probe_sizes) {
    Shape shape;
    try {
      shape = session.run(Array<float>(form.get_shape(height, width), 0).freeze()).at(0).shape();
    } catch (const Error&) {
      continue;  // the model does not accept this size
    }
    if (shape.rank() != 4) return traced_axis && traced_axis->index == 1 ? 1 : 2;
    if (const auto axis = infer_channel_axis(shape, height, width)) return *axis;
    ambiguous_shape = shape;
  }
  if (ambiguous_shape) {
    throw Error("the layer has the shape ", ambiguous_shape->text(),
                ", whose channel axis is ambiguous; choose another 'layer'");
  }
  return 2;
}

struct OnnxModel : Network {
  static constexpr About about{"onnx.model",
                               "Features of any ONNX model of images, from its output or an inner "
                               "layer. A layer may be a vector, a map or a transformer's tokens, "
                               "whose vector is the class token. The model holds the weights."};

  Param<std::string> weights{
      this, "weights", "",
      "An .onnx file, or OWNER/MODEL[@REVISION]/FILE on Hugging Face. If its "
      "input has a fixed size, that replaces 'size'."};
  Param<std::string> layer{this,
                           "layer",
                           "",
                           "The name of a value or an operation; empty for the first output.",
                           {.flags = FOVEA_PARAM_LITERAL}};
  Param<std::vector<double>> mean{
      this,
      "mean",
      {-1},
      "Is subtracted from red, green and blue, which run from 0 to 1. One value serves all. A "
      "single -1 takes the values in the checkpoint's configuration, or ImageNet's."};
  Param<std::vector<double>> deviation{
      this, "deviation", {-1}, "They are then divided by this. -1 is as for 'mean'.", {.min = -1}};

  static bool is_explicit(const Param<std::vector<double>>& parameter) {
    return *parameter != std::vector<double>{-1};
  }

  Preprocessing apply_parameters(Preprocessing settings) const {
    if (is_explicit(mean)) settings.mean = expand_to_channels(*mean, "mean");
    if (is_explicit(deviation)) settings.deviation = expand_to_channels(*deviation, "deviation");
    settings.validate();
    return settings;
  }

  void prepare() override { preprocessing = apply_parameters({}); }

  Fit update(const Round& round) const override {
    const auto checkpoint = Checkpoint::open(*weights, "onnx/model.onnx", round);
    const Tensor model = import_model(*checkpoint, *layer);
    const Preprocessing settings =
        apply_parameters(CheckpointConfig::read(*checkpoint).preprocessing);
    const cv::Size probe_size = *size == 0 ? cv::Size(224, 224) : get_input_size(settings);
    std::vector<Field> fields = settings.make_fields();
    fields.push_back(checkpoint->make_source_field());
    fields.push_back({"model", model});
    fields.push_back({"channel_axis", Tensor::scalar(find_channel_axis(model, probe_size))});
    return {Value("onnx.model/1", std::move(fields))};
  }

  void restore(const Value& state) override {
    session = std::make_unique<OnnxSession>(state["model"].bytes());
    form = InputForm::of(session->input_shape());
    fixed_size = form.size;
    if (Preprocessing::is_in_state(state)) {
      preprocessing = Preprocessing::from_state(state);
      channel_axis = state["channel_axis"].value<int>();
    } else {
      preprocessing.mean = expand_to_channels(*mean, "mean");  // -1 had no special meaning
    }
  }

  NetworkOutput run(const Tensor& picture) const override {
    const Index height = picture.shape()[1];
    const Index width = picture.shape()[2];
    const Tensor pixels = form.channels == 1 ? brightness(picture) : picture;
    const Tensor output = session
                              ->run(form.channels_last ? pixels
                                                       : turned(pixels, height * width,
                                                                form.get_shape(height, width)))
                              .at(0);
    const Shape& shape = output.shape();
    if (output.size() == 0 || (shape.rank() > 1 && shape[0] != 1))
      throw Error("the layer gives ", shape.text(),
                  " values for one image; choose another 'layer'");
    if (shape.rank() < 3) return {output.reshaped({1, 1, 1, output.size()})};
    if (shape.rank() == 3) {
      return from_tokens(
          channel_axis == 1 ? turned(output, shape[1], {1, shape[2], shape[1]}) : output, height,
          width);
    }
    const int axis = channel_axis.value_or(form.get_channel_axis());
    if (axis != 1 && axis != 3) {
      throw Error("the layer has the shape ", shape.text(),
                  " and its channels are neither first nor last; choose another 'layer'");
    }
    return {axis == 3 ? output : turned(output, shape[1], {1, shape[2], shape[3], shape[1]})};
  }

  std::unique_ptr<OnnxSession> session;
  InputForm form;
  /// Of the layer. Models of Fovea 0.1.0 lack it, and were fitted with the input's for a map.
  std::optional<int> channel_axis;
};

FOVEA_NODE(OnnxModel);

}  // namespace
}  // namespace fovea

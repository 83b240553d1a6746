#include <algorithm>
#include <memory>
#include <opencv2/core.hpp>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"
#include "networks/network.hpp"
#include "onnx/model_bytes.hpp"
#include "onnx/session.hpp"

namespace fovea {
namespace {

constexpr const char* state_type = "onnx.resnet/1";

struct OnnxResNet : Network {
  static constexpr About about{"onnx.resnet",
                               "Frozen features of a pretrained ResNet, by ONNX Runtime: the "
                               "fastest way on a CPU. The model holds the weights."};

  ResNetParams resnet{this};
  Param<std::string> precision{
      this, "precision", "int8",
      "int8 is several times faster. It learns the range of each layer from training images.",
      one_of({"int8", "float"})};
  Param<int> images{this, "images", 32, "For int8: how many images those are.", {1, 10'000}};

  /// The lows and highs of the activations, while the state is a model that gives them all.
  Rows collect(const Item& item) const override {
    if (!session) return {};
    std::vector<float> extremes;
    for (const Tensor& activation : session->run(sample_input(item))) {
      double low = 0;
      double high = 0;
      cv::minMaxIdx(as_mat(activation.reshaped({1, activation.size()})), &low, &high);
      extremes.insert(extremes.end(), {static_cast<float>(low), static_cast<float>(high)});
    }
    const Shape shape{1, std::ssize(extremes)};
    return {{"extremes", Tensor::of(std::move(extremes), shape)}};
  }

  Ranges ranges_of(Matrix<const float> extremes) const {
    Ranges ranges;
    for (Index k = 0; k < extremes.cols / 2; ++k) {
      auto& [low, high] = ranges[session->output_names()[k]];
      for (Index row = 0; row < extremes.rows; ++row) {
        low = std::min(low, extremes(row, 2 * k));
        high = std::max(high, extremes(row, 2 * k + 1));
      }
    }
    // Those of black and white, whatever the images were.
    auto& [low, high] = ranges["input"] = {0, 0};
    for (const auto [mean, deviation] :
         std::views::zip(preprocessing.mean, preprocessing.deviation)) {
      low = std::min(low, -mean / deviation);
      high = std::max(high, (1 - mean) / deviation);
    }
    return ranges;
  }

  /// Replaces the model in the state of the calibration pass.
  Value quantize(const Round& round) const {
    std::vector<Field> fields = round.state.fields();
    std::ranges::find(fields, "model", &Field::name)->tensor = resnet_model_in_bytes(
        ResNet::from(round.working), ranges_of(round.rows["extremes"].matrix<float>()));
    return {state_type, std::move(fields)};
  }

  Fit update(const Round& round) const override {
    if (round.working) return {quantize(round)};
    auto [network, fields] = resnet.read(round);
    const bool is_float = *precision == "float";
    fields.push_back(
        {"model", is_float ? resnet_model(network) : resnet_model_to_calibrate(network)});
    fields.push_back(
        {"layout", Tensor::of<Index>({network.layout().stride, network.layout().field})});
    const Value state(state_type, std::move(fields));
    if (is_float) return {state};
    return {state, Pass{.items = *images}, Value(ResNet::type, network.fields())};
  }

  void restore(const Value& state) override {
    const auto sizes = expect(state, "layout", {DType::i64}, {2}).values<Index>();
    if (sizes[0] < 1) throw Error("its stride is not above 0");
    layout = {sizes[0], sizes[1]};
    preprocessing = Preprocessing::from_state(state);
    session = std::make_unique<OnnxSession>(state["model"].bytes());
  }

  NetworkOutput run(const Tensor& pictures) const override {
    return {session->run(pictures).at(0)};
  }

  std::unique_ptr<OnnxSession> session;
};

FOVEA_NODE(OnnxResNet);

}  // namespace
}  // namespace fovea

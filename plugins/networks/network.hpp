// What every node that runs a pretrained network shares: its ports, and the way from an image to
// the network's input and from its cells to vectors, maps and local features.
#pragma once

#include <opencv2/core/types.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fovea/features.hpp"
#include "fovea/image.hpp"
#include "fovea/node.hpp"
#include "fovea/rows.hpp"
#include "networks/preprocessing.hpp"
#include "networks/resnet.hpp"

namespace fovea {

struct NetworkOutput {
  Tensor cells;  ///< f32, pictures x height x width x channels
  Tensor
      summary{};  ///< f32, pictures x length: a vector of the network's own, such as a class token
};

struct Network : Estimator {
  Input<Image> image{this, "image", "Grey or colour, of any depth."};
  OptionalInput<Boxes> boxes{
      this, "boxes",
      "With these, each box is cut out and run by itself, and only 'vectors' has content."};
  Output<Vectors> vectors{this, "vectors", "The layer's cells, pooled."};
  Output<Maps> maps{this, "maps", "The layer's cells, a level for each scale."};
  Output<Features> features{this, "features",
                            "Each cell as a local descriptor, whose patch is its receptive field."};
  Param<int> size{
      this,
      "size",
      -1,
      "The image, or each box, is stretched to this side. 0 keeps the image's size. -1 "
      "takes the size in the checkpoint's configuration, or 224.",
      {.min = -1, .max = Preprocessing::max_side_length, .flags = FOVEA_PARAM_IMAGE_SIDE}};
  Param<std::vector<double>> scales{
      this,
      "scales",
      {1},
      "The image is run at each of these multiples of that size, largest first.",
      {.min = 0.01, .max = 8, .flags = FOVEA_PARAM_IMAGE_SCALE}};
  Param<double> context{
      this, "context", 0.08, "A box grows by this share of its side, on each side.", {0, 2}};
  Param<int> grid{this,
                  "grid",
                  1,
                  "The vector holds the means of grid x grid parts of the layer. 0 keeps every "
                  "cell, for torch.finetune.",
                  {0, 64}};

  /// `pictures` is f32, count x height x width x RGB.
  virtual NetworkOutput run(const Tensor& pictures) const = 0;

  /// It learns nothing from the images; its state is the weights.
  Pass first_pass() const override { return {.items = 8}; }
  Rows collect(const Item& /*item*/) const override { return {}; }
  void process(Item& item) const final { process_batch({&item, 1}); }
  void process_batch(std::span<Item> items) const final;

  /// What `run` would get for some of the item: its first few boxes, or its middle scale.
  Tensor sample_input(const Item& item) const;

  /// The size that 'size' selects, which is empty if each image keeps its own.
  cv::Size get_input_size(const Preprocessing& defaults) const;

  /// `restore` may set these.
  Preprocessing preprocessing;
  std::optional<CellLayout> layout;  ///< without it, the cells tile the picture
  cv::Size fixed_size;               ///< of the pictures, if the network takes no other
  Index most_at_once = 1;

 private:
  cv::Size size_for(const Image& given, double scale) const;
  Tensor input_of(std::span<const Image> pictures) const;
  Tensor crops_of(const Image& given, Matrix<const float> corners) const;
  Tensor pooled(const NetworkOutput& output) const;
  Maps::Level level_of(const Tensor& cells, const Frame& picture) const;
  void describe_boxes(Item& item) const;
  void describe_images(std::span<Item> items) const;
};

/// The parameters of the nodes that run a ResNet.
struct ResNetParams {
  explicit ResNetParams(Node* node)
      : weights{node, "weights", "timm/resnet18.a1_in1k",
                "A safetensors file, or OWNER/MODEL[@REVISION] on Hugging Face, such as "
                "timm/resnet50.a1_in1k."},
        layer{node,
              "layer",
              "layer4",
              "stem, a stage such as layer3, a block such as layer4.0, or -N to leave out the last "
              "N blocks.",
              {.flags = FOVEA_PARAM_LITERAL}} {}

  PretrainedResNet read(const Context& context) const {
    PretrainedResNet pretrained = PretrainedResNet::read(*weights, context);
    pretrained.network = pretrained.network.up_to(*layer);
    return pretrained;
  }

  Param<std::string> weights;
  Param<std::string> layer;
};

}  // namespace fovea

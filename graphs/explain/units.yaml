fovea: 1
about: The patches of your images that most excite some units of a pretrained ResNet.
nodes:
  data:  {use: dataset}
  photo: {use: parts/photo, in: data.image, with: {side: 500}}
  net:   {use: onnx.resnet, in: photo, with: {layer: layer3, size: 0, precision: float}}
  units: {use: image.top_patches, in: {image: photo, features: net.features}}

fovea: 1
about: A pretrained ResNet whose last blocks are trained on, with mirrored and cropped copies.
params: {weights: timm/resnet18.a1_in1k, frozen: -2}
nodes:
  data:   {use: dataset}
  photo:  {use: parts/photo, in: data.image, with: {side: 1024}}
  mirror: {use: image.mirror, in: photo}
  crop:   {use: image.random_crop, in: mirror}
  net:    {use: onnx.resnet, in: crop, with: {weights: $weights, layer: $frozen, grid: 0}}
  model:
    use: torch.finetune
    in: {vectors: net, labels: data.labels}
    with: {weights: $weights, after: $frozen, learning_rate: 0.01}
    fit: {views: 4}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

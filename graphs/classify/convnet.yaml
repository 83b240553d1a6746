fovea: 1
about: A small convolutional network, trained from scratch. For many small images.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  small:  {use: image.resize, in: data.image, with: {width: 28, height: 28}}
  depth:  {use: image.depth, in: small}
  pixels: {use: descriptor.pixels, in: depth, with: {colour: true}}
  model:  {use: torch.convnet, in: {vectors: pixels, labels: data.labels}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

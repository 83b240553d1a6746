fovea: 1
about: Features that a restricted Boltzmann machine learns from pixels. For small, aligned pictures.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  small:  {use: image.resize, in: data.image, with: {width: 28, height: 28}}
  depth:  {use: image.depth, in: small}
  pixels: {use: descriptor.pixels, in: depth}
  hidden: {use: vector.rbm, in: pixels}
  model:  {use: classifier.softmax, in: {vectors: hidden, labels: data.labels}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Black and white pixels in a Bayesian network. For small, aligned pictures.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  small:  {use: image.resize, in: data.image, with: {width: 28, height: 28}}
  depth:  {use: image.depth, in: small}
  pixels: {use: descriptor.pixels, in: depth}
  model:  {use: classifier.tree_bayes, in: {vectors: pixels, labels: data.labels}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

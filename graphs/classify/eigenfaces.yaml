fovea: 1
about: Principal components of the pixels and the nearest neighbour. For aligned faces.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  small:  {use: image.resize, in: data.image, with: {width: 46, height: 56}}
  depth:  {use: image.depth, in: small}
  pixels: {use: descriptor.pixels, in: depth}
  faces:  {use: vector.pca, in: pixels, with: {size: 50}}
  model:  {use: classifier.knn, in: {vectors: faces, labels: data.labels}, with: {k: 1}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Tiny images and their nearest neighbours. The simplest baseline.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  tiny:   {use: image.resize, in: data.image, with: {width: 16, height: 16}}
  depth:  {use: image.depth, in: tiny}
  pixels: {use: descriptor.pixels, in: depth, with: {colour: true, centre: true}}
  unit:   {use: vector.normalise, in: pixels}
  model:  {use: classifier.knn, in: {vectors: unit, labels: data.labels}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

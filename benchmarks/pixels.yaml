fovea: 1
about: A classifier on plain pixels.
nodes:
  data:   {use: dataset}
  pixels: {use: descriptor.pixels, in: data.image}
  model:  {use: classifier.knn, in: {vectors: pixels, labels: data.labels}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

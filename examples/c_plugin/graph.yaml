fovea: 1
about: Classifies images by the histogram of their values.
nodes:
  data:   {use: dataset}
  values: {use: histogram.values, in: data.image, with: {bins: 32}}
  model:  {use: classifier.knn, in: {vectors: values, labels: data.labels}, with: {k: 1}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

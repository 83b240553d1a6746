fovea: 1
about: Tiny images, classified by the nearest class mean.
nodes:
  data:     {use: dataset}
  features: {use: my_plugin.example, in: data.image, with: {grid: 8}}
  model:    {use: my_plugin.nearest_mean, in: {vectors: features, labels: data.labels}}
  score:    {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

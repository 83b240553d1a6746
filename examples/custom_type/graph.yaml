fovea: 1
about: Tells horizontal from vertical structure.
nodes:
  data:      {use: dataset}
  profiles:  {use: profiles.project, in: data.image}
  roughness: {use: profiles.roughness, in: profiles}
  model:     {use: classifier.knn, in: {vectors: roughness, labels: data.labels}, with: {k: 1}}
  score:     {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

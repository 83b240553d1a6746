fovea: 1
about: Whether two aligned images show the same person or thing, by the dot product of their vectors.
nodes:
  data:  {use: dataset, with: {reduce_to: 300}}
  model: {use: parts/face_vector, in: data.image}
  score: {use: evaluator.verification, in: {vectors: model, truth: data.labels}}
outputs: {vectors: model}

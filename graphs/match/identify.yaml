fovea: 1
about: Names the person or thing in an aligned image, or answers "unknown".
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  vector: {use: parts/face_vector, in: data.image}
  model:
    use: classifier.nearest_mean
    in: {vectors: vector, labels: data.labels}
    with: {cosine: true}
  known:  {use: labels.reject, in: {scores: model, labels: data.labels}, fit: {hold_out: 0.2}}
  score:  {use: evaluator.classification, in: {scores: known, truth: data.labels}}
outputs: {prediction: known}

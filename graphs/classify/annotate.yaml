fovea: 1
about: Any number of labels for each photo, from a CSV file or the boxes of a detection set.
nodes:
  data:   {use: dataset, with: {reduce_to: 400}}
  fisher: {use: parts/fisher_vector, in: data.image, with: {size: 128}}
  model:  {use: classifier.linear_svm, in: {vectors: fisher, labels: data.labels}, with: {c: 10}}
  labels: {use: labels.choose, in: {scores: model, labels: data.labels}, fit: {hold_out: 0.2}}
  score:  {use: evaluator.labels, in: {scores: labels, truth: data.labels}}
outputs: {prediction: labels}

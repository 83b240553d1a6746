fovea: 1
about: Improved Fisher vectors and a linear SVM. The most accurate without a network.
nodes:
  data:   {use: dataset, with: {reduce_to: 400}}
  fisher: {use: parts/fisher_vector, in: data.image}
  model:  {use: classifier.linear_svm, in: {vectors: fisher, labels: data.labels}, with: {c: 10}}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: GIST and an RBF SVM. For scenes, and quick.
nodes:
  data:  {use: dataset, with: {reduce_to: 300}}
  photo: {use: parts/photo, in: data.image}
  gist:  {use: descriptor.gist, in: photo}
  roots: {use: vector.normalise, in: gist, with: {power: 0.5}}
  model: {use: classifier.kernel_svm, in: {vectors: roots, labels: data.labels}}
  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Histograms of oriented gradients and a linear SVM. For centred objects, icons and characters.
nodes:
  data:  {use: dataset, with: {reduce_to: 300}}
  small: {use: image.resize, in: data.image, with: {width: 64, height: 64}}
  depth: {use: image.depth, in: small}
  hog:   {use: descriptor.hog, in: depth, with: {cell_size: 8}}
  model: {use: classifier.linear_svm, in: {vectors: hog, labels: data.labels}, with: {c: 0.1}}
  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Spatial pyramid matching with SIFT words, as in Lazebnik, Schmid and Ponce (2006).
nodes:
  data:    {use: dataset, with: {reduce_to: 300}}
  photo:   {use: parts/photo, in: data.image}
  words:   {use: parts/coarse_words, in: photo}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: [1, 2, 4], weights: lazebnik}}
  model:
    use: classifier.kernel_svm
    in: {vectors: pyramid, labels: data.labels}
    with: {kernel: intersection, c: 10}
  score:   {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Spatial pyramid matching with oriented edge points, which need no codebook to be learnt.
nodes:
  data:    {use: dataset, with: {reduce_to: 300}}
  photo:   {use: parts/photo, in: data.image}
  points:  {use: detector.grid, in: photo, with: {step: 2, sizes: [2]}}
  edges:
    use: descriptor.oriented_edges
    in: {image: photo, keypoints: points}
    with: {scales: [1, 3]}
  words:   {use: codebook.channels, in: edges, with: {threshold: 0.02}}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: [1, 2, 4, 8], weights: lazebnik}}
  model:
    use: classifier.kernel_svm
    in: {vectors: pyramid, labels: data.labels}
    with: {kernel: intersection, c: 10}
  score:   {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

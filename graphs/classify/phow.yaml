fovea: 1
about: Dense SIFT bag of words, spatial pyramid, chi-squared map and linear SVM. For photos.
nodes:
  data:    {use: dataset, with: {reduce_to: 480}}
  small:   {use: image.resize, in: data.image, with: {max_height: 480, max_pixels: 1000000}}
  depth:   {use: image.depth, in: small}
  sift:    {use: descriptor.dense_sift, in: depth, with: {step: 3, bin_sizes: [4, 6, 8, 10]}}
  words:   {use: codebook.kmeans, in: sift, with: {size: 600}}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: [2, 4]}}
  chi2:    {use: vector.kernel_map, in: pyramid, with: {kernel: chi2, gamma: 0.5}}
  model:   {use: classifier.linear_svm, in: {vectors: chi2, labels: data.labels}, with: {c: 10}}
  score:   {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

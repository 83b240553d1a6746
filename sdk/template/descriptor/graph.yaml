# The same as: fovea run classify/phow --set sift.use=my_plugin.example
fovea: 1
about: A bag of words over this plugin's descriptor.
nodes:
  data:    {use: dataset}
  small:   {use: image.resize, in: data.image, with: {max_height: 480, max_pixels: 1000000}}
  depth:   {use: image.depth, in: small}
  patches: {use: my_plugin.example, in: depth}
  words:   {use: codebook.kmeans, in: patches}
  pyramid: {use: encoder.spatial_pyramid, in: words}
  chi2:    {use: vector.kernel_map, in: pyramid}
  model:   {use: classifier.linear_svm, in: {vectors: chi2, labels: data.labels}, with: {c: 10}}
  score:   {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: From an image to one vector for a linear classifier, by dense SIFT and visual words.
inputs: [image]
params: {words: 600, grids: [2, 4]}
nodes:
  sift:    {use: descriptor.dense_sift, in: image}
  words:   {use: codebook.kmeans, in: sift, with: {size: $words}}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: $grids}}
  chi2:    {use: vector.kernel_map, in: pyramid}
outputs: {vectors: chi2, words: words}

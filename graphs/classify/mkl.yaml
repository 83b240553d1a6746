fovea: 1
about: Words, layout, texture and colour, weighted by multiple-kernel learning.
nodes:
  data:    {use: dataset, with: {reduce_to: 400}}
  photo:   {use: parts/photo, in: data.image}
  words:   {use: parts/coarse_words, in: photo}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: [1, 2, 4], weights: lazebnik}}
  gist:    {use: descriptor.gist, in: photo}
  texture: {use: descriptor.lbp, in: photo}
  colour:  {use: descriptor.colour_histogram, in: photo}
  model:
    use: classifier.mkl
    in: {vectors: [pyramid, gist, texture, colour], labels: data.labels}
    with: {kernels: [intersection, chi2, chi2, chi2]}
  score:   {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

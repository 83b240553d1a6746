fovea: 1
about: VLAD of dense RootSIFT and a linear SVM. For photos.
nodes:
  data:   {use: dataset, with: {reduce_to: 400}}
  photo:  {use: parts/photo, in: data.image, with: {side: 400}}
  local:  {use: parts/placed_sift, in: photo}
  words:  {use: codebook.kmeans, in: local, with: {size: 256, images: 300}}
  vlad:   {use: encoder.vlad, in: words.assigned}
  shares: {use: parts/word_shares, in: words}
  model:
    use: classifier.linear_svm
    in: {vectors: [vlad, shares], labels: data.labels}
    with: {c: 10}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Finds the images in a collection that show the same thing, however cropped, turned or scaled.
nodes:
  data:  {use: dataset, with: {label_by: file}}
  local: {use: parts/keypoints, in: data.image, with: {side: 640, count: 1000}}
  words: {use: codebook.tree, in: local, with: {images: 2000}}
  model: {use: match.search, in: {words: words, labels: data.labels}}
  score: {use: evaluator.retrieval, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

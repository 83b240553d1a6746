fovea: 1
about: A few parts and where they lie, learnt from image labels alone. It can learn from one image.
nodes:
  data:  {use: dataset, with: {reduce_to: 300}}
  photo: {use: parts/photo, in: data.image, with: {side: 200}}
  sift:  {use: descriptor.dense_sift, in: photo, with: {step: 6, bin_sizes: [6, 8, 11], window: 3}}
  root:  {use: descriptor.root, in: sift}
  short: {use: descriptor.pca, in: root, with: {size: 24}}
  model: {use: classifier.constellation, in: {features: short, labels: data.labels}}
  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

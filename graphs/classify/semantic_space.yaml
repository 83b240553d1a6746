fovea: 1
about: Visual words and labels in one latent space, for any number of labels an image.
nodes:
  data:    {use: dataset, with: {reduce_to: 300}}
  counts:  {use: parts/word_counts, in: data.image}
  roots:   {use: vector.normalise, in: counts, with: {power: 0.5}}
  model:   {use: classifier.semantic_space, in: {vectors: roots, labels: data.labels}}
  labels:  {use: labels.choose, in: {scores: model, labels: data.labels}, fit: {hold_out: 0.2}}
  score:   {use: evaluator.labels, in: {scores: labels, truth: data.labels}}
outputs: {prediction: labels}

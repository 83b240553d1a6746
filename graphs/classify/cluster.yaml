fovea: 1
about: Groups of similar photos, without labels.
nodes:
  data:    {use: dataset, with: {reduce_to: 300}}
  photo:   {use: parts/photo, in: data.image}
  words:   {use: parts/coarse_words, in: photo}
  pyramid: {use: encoder.spatial_pyramid, in: words, with: {grids: [1, 2]}}
  roots:   {use: vector.normalise, in: pyramid, with: {power: 0.5}}
  gist:    {use: descriptor.gist, in: photo}
  layout:  {use: vector.normalise, in: gist, with: {power: 0.5, length: 2}}
  both:    {use: vector.concatenate, in: [roots, layout]}
  short:   {use: vector.pca, in: both, with: {size: 32}}
  unit:    {use: vector.normalise, in: short}
  model:   {use: cluster.groups, in: unit, with: {size: 10}}
  score:   {use: evaluator.groups, in: {groups: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: >-
  The roots of word counts in a grid. VLAD and Fisher vectors only see how descriptors lie
  within a word, so this keeps what tells apart classes that have no word in common.
inputs: [words]
nodes:
  shares: {use: encoder.spatial_pyramid, in: words, with: {grids: [4]}}
  roots:  {use: vector.normalise, in: shares, with: {power: 0.5, length: 0.7}}
outputs: {vectors: roots}

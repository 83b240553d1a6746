fovea: 1
about: From an aligned face or thing to a short vector, whose cosines tell them apart.
inputs: [image]
nodes:
  small: {use: image.resize, in: image, with: {width: 48, height: 56}}
  depth: {use: image.depth, in: small}
  hog:   {use: descriptor.hog, in: depth}
  short: {use: vector.pca, in: hog, with: {size: 60}}
  unit:  {use: vector.normalise, in: short}
outputs: {vectors: unit}

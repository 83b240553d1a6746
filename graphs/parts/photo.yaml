fovea: 1
about: A photo at a bounded size and at the full range of its depth.
inputs: [image]
params: {side: 300}
nodes:
  small: {use: image.resize, in: image, with: {max_width: $side, max_height: $side}}
  depth: {use: image.depth, in: small}
outputs: {image: depth}

fovea: 1
about: Dense RootSIFT at five scales, shortened by PCA and joined with its place.
inputs: [image]
params: {step: 4, length: 80}
nodes:
  sift:
    use: descriptor.dense_sift
    in: image
    with: {step: $step, bin_sizes: [3, 4, 6, 9, 13], window: 3}
  root:   {use: descriptor.root, in: sift}
  short:  {use: descriptor.pca, in: root, with: {size: $length}}
  placed: {use: descriptor.with_place, in: short, with: {weight: 2}}
outputs: {features: placed}

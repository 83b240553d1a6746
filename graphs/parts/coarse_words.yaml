fovea: 1
about: Visual words of 16-pixel SIFT patches.
inputs: [image]
params: {size: 400, step: 4}
nodes:
  sift:  {use: descriptor.dense_sift, in: image, with: {step: $step, bin_sizes: [4], window: 3}}
  words: {use: codebook.kmeans, in: sift, with: {size: $size, images: 300}}
outputs: {words: words}

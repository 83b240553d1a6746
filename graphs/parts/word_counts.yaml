fovea: 1
about: How often each of many visual words occurs in a photo.
inputs: [image]
params: {size: 1000}
nodes:
  photo:  {use: photo.yaml, in: image}
  words:  {use: coarse_words.yaml, in: photo, with: {size: $size}}
  counts: {use: encoder.histogram, in: words, with: {counts: true}}
outputs: {counts: counts}

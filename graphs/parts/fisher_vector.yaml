fovea: 1
about: From a photo to its improved Fisher vector.
inputs: [image]
params: {size: 256}
nodes:
  photo:   {use: photo.yaml, in: image, with: {side: 400}}
  local:   {use: placed_sift.yaml, in: photo}
  mixture: {use: codebook.mixture, in: local, with: {size: $size, images: 300}}
  fisher:  {use: encoder.fisher, in: mixture.posteriors}
  shares:  {use: word_shares.yaml, in: mixture}
  both:    {use: vector.concatenate, in: [fisher, shares]}
outputs: {vectors: both}

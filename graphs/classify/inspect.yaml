fovea: 1
about: Finds small defects at full resolution. It learns from good parts, with or without bad ones.
params: {good: [good, ok, normal, pass]}
nodes:
  data:     {use: dataset}
  bounded:  {use: image.resize, in: data.image, with: {max_pixels: 64000000}}
  depth:    {use: image.depth, in: bounded, with: {images: 8}}
  tiles:    {use: descriptor.tiles, in: depth}
  novelty:  {use: inspect.novelty, in: {vectors: tiles, labels: data.labels}, with: {good: $good}}
  model:
    use: inspect.verdict
    in: {scores: novelty, labels: data.labels}
    with: {good: $good}
    fit: {hold_out: 0.3}
  score:    {use: evaluator.inspection, in: {scores: model, truth: data.labels}, with: {good: $good}}
  small:    {use: image.resize, in: depth, with: {max_pixels: 2000000}}
  heat:     {use: inspect.heat_map, in: {image: small, tiles: model.tiles}}
  pictures: {use: image.write, in: heat}
outputs: {prediction: model}

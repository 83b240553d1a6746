fovea: 1
about: A small neural network on every window of a grid, after Rowley, Baluja and Kanade (1998).
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 500000}}
  depth:    {use: image.depth, in: small}
  mirror:   {use: image.mirror, in: depth}
  pyramid:  {use: image.pyramid, in: mirror, with: {per_octave: 2}}
  cells:    {use: descriptor.hog_cells, in: pyramid, with: {cell_size: 4}}
  windows:  {use: proposals.learnt_grid, in: {image: mirror, truth: data.boxes}}
  pool:     {use: boxes.pool, in: {cells: cells, boxes: windows}, with: {grid: 6}}

  # Only for fitting: the truth joins a sample of the windows, and each gets a label.
  sample:   {use: boxes.sample, in: {boxes: windows, truth: data.boxes}, with: {overlap: 0.7}}
  labels:
    use: boxes.label
    in: {boxes: sample, truth: data.boxes}
    with: {positive: 0.7, negative: 0.5}
  model:
    use: classifier.perceptron
    in: {vectors: pool, labels: labels}
    with: {hidden: [32]}
    fit: {rewire: {pool.boxes: sample}, views: 2}

  found:    {use: boxes.from_scores, in: model, with: {floor: 0.01}}
  nms:      {use: nms.greedy, in: found}
  vote:     {use: nms.vote, in: {boxes: nms, voters: found}}
  objects:
    use: boxes.learn_threshold
    in: {boxes: vote, truth: data.boxes}
    with: {fallback: 0.9}
    fit: {hold_out: 0.2}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

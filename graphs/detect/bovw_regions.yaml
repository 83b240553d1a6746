fovea: 1
about: Selective search, a bag of words for each region, and SVMs. For objects with no fixed outline.
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 250000}}
  depth:    {use: image.depth, in: small}
  regions:  {use: proposals.selective_search, in: depth, with: {max_boxes: 2000}}
  sift:     {use: descriptor.dense_sift, in: depth, with: {step: 4, bin_sizes: [4, 6]}}
  words:    {use: codebook.kmeans, in: sift, with: {size: 300}}
  pool:     {use: encoder.spatial_pyramid, in: {words: words, boxes: regions}, with: {grids: [1, 3]}}
  roots:    {use: vector.kernel_map, in: pool, with: {order: 0, gamma: 1}}

  # Only for fitting: the truth joins the regions, and each gets a label.
  sample:   {use: boxes.sample, in: {boxes: regions, truth: data.boxes}, with: {negatives: 1000}}
  labels:   {use: boxes.label, in: {boxes: sample, truth: data.boxes}}
  model:
    use: classifier.mined_svm
    in: {vectors: roots, labels: labels}
    with: {c: 3, rounds: 2}
    fit: {rewire: {pool.boxes: sample}}

  found:    {use: boxes.from_scores, in: model}
  moved:    {use: boxes.regress, in: {boxes: found, vectors: roots, truth: data.boxes}}
  nms:      {use: nms.greedy, in: moved}
  objects:  {use: boxes.learn_threshold, in: {boxes: nms, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

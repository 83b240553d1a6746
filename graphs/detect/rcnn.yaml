fovea: 1
about: R-CNN on one shared pyramid of ResNet features. For objects in photos, of any outline.
nodes:
  data:     {use: dataset}
  photo:    {use: parts/photo, in: data.image, with: {side: 500}}
  regions:  {use: proposals.selective_search, in: photo, with: {max_boxes: 2000}}
  net:      {use: onnx.resnet, in: photo, with: {size: 0, scales: [2, 1.41, 1, 0.71, 0.5]}}
  pool:
    use: boxes.pool
    in: {cells: net.maps, boxes: regions}
    with: {grid: 3, span: 3.5, context: 0.1}
  unit:     {use: vector.normalise, in: pool}

  # Only for fitting: the truth joins the regions, and each gets a label.
  sample:
    use: boxes.sample
    in: {boxes: regions, truth: data.boxes}
    with: {negatives: 2000, overlap: 0.6}
  labels:   {use: boxes.label, in: {boxes: sample, truth: data.boxes}, with: {positive: 0.7}}
  model:
    use: classifier.mined_svm
    in: {vectors: unit, labels: labels}
    with: {c: 0.5, rounds: 1, cache_mb: 1500}
    fit: {rewire: {pool.boxes: sample}}

  found:    {use: boxes.from_scores, in: model}
  moved:    {use: boxes.regress, in: {boxes: found, vectors: unit, truth: data.boxes}}
  nms:      {use: nms.greedy, in: moved}
  objects:  {use: boxes.learn_threshold, in: {boxes: nms, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: photo, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

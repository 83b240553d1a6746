fovea: 1
about: R-CNN (Girshick et al., 2014), with a ResNet run on each warped region. Slow on a CPU.
nodes:
  data:     {use: dataset}
  photo:    {use: parts/photo, in: data.image, with: {side: 500}}
  regions:  {use: proposals.selective_search, in: photo, with: {max_boxes: 1000}}
  net:      {use: onnx.resnet, in: {image: photo, boxes: regions}, with: {size: 128, grid: 2}}
  unit:     {use: vector.normalise, in: net}

  # Only for fitting: the truth joins the regions, and each gets a label.
  sample:
    use: boxes.sample
    in: {boxes: regions, truth: data.boxes}
    with: {negatives: 300, overlap: 0.6}
  labels:   {use: boxes.label, in: {boxes: sample, truth: data.boxes}, with: {positive: 0.7}}
  model:
    use: classifier.mined_svm
    in: {vectors: unit, labels: labels}
    with: {c: 0.5, rounds: 1, cache_mb: 1500}
    fit: {rewire: {net.boxes: sample}}

  found:    {use: boxes.from_scores, in: model}
  moved:    {use: boxes.regress, in: {boxes: found, vectors: unit, truth: data.boxes}}
  nms:      {use: nms.greedy, in: moved}
  objects:  {use: boxes.learn_threshold, in: {boxes: nms, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: photo, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

fovea: 1
about: detect/rcnn_crops, with the last blocks of the network fine-tuned on the proposals first.
params: {weights: timm/resnet18.a1_in1k, frozen: -2}
nodes:
  data:     {use: dataset}
  photo:    {use: parts/photo, in: data.image, with: {side: 500}}
  regions:  {use: proposals.selective_search, in: photo, with: {max_boxes: 1000}}
  net:
    use: onnx.resnet
    in: {image: photo, boxes: regions}
    with: {weights: $weights, layer: $frozen, size: 128, grid: 0}

  # Only for fine-tuning: above an IoU of 0.5 a region shows the object, and otherwise background.
  few:
    use: boxes.sample
    in: {boxes: regions, truth: data.boxes}
    with: {positives: 16, negatives: 48}
  loose:
    use: boxes.label
    in: {boxes: few, truth: data.boxes}
    with: {positive: 0.5, negative: 0.5}
  tuned:
    use: torch.finetune
    in: {vectors: net, labels: loose}
    with: {weights: $weights, after: $frozen, foreground: 0.25, epochs: 3}
    fit: {rewire: {net.boxes: few}}
  unit:     {use: vector.normalise, in: tuned.vectors}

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

fovea: 1
about: The twelve COCO figures, for 'fovea score'.
nodes:
  data:  {use: dataset.scored}
  score: {use: evaluator.coco, in: {boxes: data.detections, truth: data.boxes}}

fovea: 1
about: PASCAL VOC's 11-point average precision, for 'fovea score'.
nodes:
  data:  {use: dataset.scored}
  score: {use: evaluator.voc, in: {boxes: data.detections, truth: data.boxes}, with: {eleven_points: true}}

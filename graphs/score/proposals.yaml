fovea: 1
about: Recall and best overlap, for 'fovea score'.
nodes:
  data:  {use: dataset.scored, with: {by_class: false}}
  score: {use: evaluator.proposals, in: {boxes: data.detections, truth: data.boxes}}

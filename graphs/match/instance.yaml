fovea: 1
about: Finds flat, textured objects and their outlines, from one picture of each.
nodes:
  data:     {use: dataset, with: {label_by: file}}
  local:    {use: parts/keypoints, in: data.image}
  root:     {use: descriptor.root, in: local}
  model:    {use: match.instances, in: {features: root, labels: data.labels}}
  objects:  {use: nms.greedy, in: model, with: {overlap: 0.6}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: local.image, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

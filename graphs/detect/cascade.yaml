fovea: 1
about: A boosted cascade on integral images. The fastest detector, for objects seen from one side.
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 2000000}}
  depth:    {use: image.depth, in: small}
  mirror:   {use: image.mirror, in: depth}
  model:    {use: objects.cascade, in: {image: mirror, truth: data.boxes}, fit: {views: 2}}
  nms:      {use: nms.greedy, in: model}
  objects:  {use: boxes.learn_threshold, in: {boxes: nms, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

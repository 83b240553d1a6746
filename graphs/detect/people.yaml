fovea: 1
about: Upright people, by OpenCV's pretrained HOG template. It needs no training.
classes: [person]
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 1000000}}
  model:    {use: objects.people, in: small}
  nms:      {use: nms.greedy, in: model, with: {measure: smaller, overlap: 0.6}}
  objects:  {use: boxes.threshold, in: nms, with: {min_score: 0.5}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: small, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

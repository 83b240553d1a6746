fovea: 1
about: Faces from the front, by OpenCV's pretrained cascade. It needs no training.
classes: [face]
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 2000000}}
  model:    {use: objects.faces, in: small}
  objects:  {use: boxes.threshold, in: model, with: {min_score: 5}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: small, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

fovea: 1
about: Boxes that may hold an object of any class, by selective search. It needs no training.
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 250000}}
  model:    {use: proposals.selective_search, in: small, with: {mode: fast, max_boxes: 2000}}
  score:    {use: evaluator.proposals, in: {boxes: model, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: small, boxes: model}, with: {max_boxes: 50}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: model}

fovea: 1
about: Normalised correlation with the mean of each class's boxes. For rigid marks and parts.
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 4000000}}
  depth:    {use: image.depth, in: small}
  model:    {use: objects.template, in: {image: depth, truth: data.boxes}}
  nms:      {use: nms.greedy, in: model}
  objects:
    use: boxes.learn_threshold
    in: {boxes: nms, truth: data.boxes}
    with: {fallback: 0.6}
    fit: {hold_out: 0.2}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

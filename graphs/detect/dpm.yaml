fovea: 1
about: Deformable part models. For objects that bend or are seen from several sides.
nodes:
  data:     {use: dataset}
  twice:    {use: image.resize, in: data.image, with: {zoom: 2, max_pixels: 3000000}}
  depth:    {use: image.depth, in: twice}
  pyramid:  {use: image.pyramid, in: depth, with: {per_octave: 6}}
  cells:    {use: descriptor.hog_cells, in: pyramid}
  model:    {use: objects.deformable_parts, in: {cells: cells, truth: data.boxes}}
  nms:      {use: nms.greedy, in: model}
  vote:     {use: nms.vote, in: {boxes: nms, voters: model}}
  objects:  {use: boxes.learn_threshold, in: {boxes: vote, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

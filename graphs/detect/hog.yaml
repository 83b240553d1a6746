fovea: 1
about: Sliding HOG templates with hard-negative mining. For objects that keep their outline.
nodes:
  data:     {use: dataset}
  small:    {use: image.resize, in: data.image, with: {max_pixels: 2000000}}
  depth:    {use: image.depth, in: small}
  mirror:   {use: image.mirror, in: depth}
  pyramid:  {use: image.pyramid, in: mirror}
  cells:    {use: descriptor.hog_cells, in: pyramid, with: {cell_size: 8}}
  model:    {use: objects.sliding_window, in: {cells: cells, truth: data.boxes}, fit: {views: 2}}
  nms:      {use: nms.greedy, in: model}
  vote:     {use: nms.vote, in: {boxes: nms, voters: model}}
  objects:  {use: boxes.learn_threshold, in: {boxes: vote, truth: data.boxes}, fit: {hold_out: 0.2}}
  score:    {use: evaluator.voc, in: {boxes: objects, truth: data.boxes}}
  count:    {use: evaluator.counts, in: {boxes: objects, truth: data.boxes}}
  drawn:    {use: boxes.draw, in: {image: depth, boxes: objects}}
  pictures: {use: image.write, in: drawn}
outputs: {prediction: objects}

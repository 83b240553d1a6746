fovea: 1
about: Features of a pretrained ResNet and a linear classifier. Start here for photos.
nodes:
  data:  {use: dataset, with: {reduce_to: 448}}
  photo: {use: parts/photo, in: data.image, with: {side: 1024}}
  net:   {use: onnx.resnet, in: photo, with: {weights: timm/resnet18.a1_in1k}}
  unit:  {use: vector.normalise, in: net}
  model: {use: classifier.softmax, in: {vectors: unit, labels: data.labels}, with: {c: 100}}
  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

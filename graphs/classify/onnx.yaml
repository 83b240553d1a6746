fovea: 1
about: Features of any ONNX model and a linear classifier. Name it with --set net.weights=FILE.
nodes:
  data:  {use: dataset}
  photo: {use: parts/photo, in: data.image, with: {side: 1024}}
  net:   {use: onnx.model, in: photo}
  unit:  {use: vector.normalise, in: net}
  model: {use: classifier.softmax, in: {vectors: unit, labels: data.labels}, with: {c: 100}}
  score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

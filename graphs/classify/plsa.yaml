fovea: 1
about: Topics of visual words by pLSA and an SVM, after Bosch, Zisserman and Muñoz (2006).
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  counts: {use: parts/word_counts, in: data.image}
  topics: {use: vector.plsa, in: counts}
  model:
    use: classifier.kernel_svm
    in: {vectors: topics, labels: data.labels}
    with: {kernel: chi2}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

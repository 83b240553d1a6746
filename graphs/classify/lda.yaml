fovea: 1
about: Topics of visual words by latent Dirichlet allocation and an SVM.
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  counts: {use: parts/word_counts, in: data.image}
  topics: {use: vector.lda, in: counts}
  model:
    use: classifier.kernel_svm
    in: {vectors: topics, labels: data.labels}
    with: {kernel: chi2}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

fovea: 1
about: Counts of visual words and naive Bayes, after Csurka et al. (2004).
nodes:
  data:   {use: dataset, with: {reduce_to: 300}}
  counts: {use: parts/word_counts, in: data.image}
  model:
    use: classifier.naive_bayes
    in: {vectors: counts, labels: data.labels}
    with: {density: multinomial}
  score:  {use: evaluator.classification, in: {scores: model, truth: data.labels}}
outputs: {prediction: model}

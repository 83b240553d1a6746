fovea: 1
about: What 'fovea data' reads.
nodes:
  data: {use: dataset, with: {any_truth: true}}

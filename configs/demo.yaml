# Needs no download: four distortions of scikit-learn's digits. This is not Office+Caltech10.
benchmark: demo
tasks: all
methods:
  - nn
  - jda: {dim: 30}

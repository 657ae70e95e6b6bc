# Needs no download: four distortions of scikit-learn's digits. This is not Office+Caltech10.
domains: [demo-thick, demo-slanted, demo-blurred, demo-noisy]
tasks: all
methods:
  - nn
  - jda: {dim: 30}

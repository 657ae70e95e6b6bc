# The usual JDA walk-through: Caltech to Amazon in 20 dimensions, beside no adaptation.
tasks: [caltech->amazon]
methods:
  - jda: {kernel: linear, dim: 20, lambda: 1.0, scaling: unit, iterations: 10}
  - nn

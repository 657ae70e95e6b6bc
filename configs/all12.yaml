# JDA at its paper's settings, beside no adaptation, on the 12 Office+Caltech10 tasks.
tasks: all
methods:
  - nn
  - jda: {kernel: linear, dim: 100, lambda: 1.0, iterations: 10}

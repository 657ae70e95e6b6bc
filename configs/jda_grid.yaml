# Twenty settings of JDA. Every point is shown; give `select` or --select to have one chosen.
tasks: all
# select: reverse-validation
methods:
  - jda:
      dim: [20, 40, 60, 80, 100]
      lambda: [0.01, 0.1, 1.0, 10.0]

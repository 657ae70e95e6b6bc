# `loop` is selected, unless the labels that you know show that another candidate is better:
#   dasuite sweep choose --src lab.csv --tgt field.csv --known-labels ask.csv --predictions labels.csv
select: known-labels
methods:
  - loop: {shift: auto}
  # These move the target onto the source.
  - loop: {shift: instrument, label: loop instrument}
  - jda: {kernel: primal, dim: 30, lambda: 0.1, label: jda primal}
  - spl
  # These leave it where it is.
  - loop: {shift: population, label: loop population}
  - logistic
  - forest

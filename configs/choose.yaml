# Varied candidates, of which the one that agrees most with their vote is selected:
#   dasuite sweep choose --src lab.csv --tgt field.csv --predictions labels.csv
# The two readings of a shift have three votes each, and `loop`, which weighs them, has the seventh.
select: consensus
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

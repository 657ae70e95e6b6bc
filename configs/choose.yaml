# Varied candidates, of which the one that agrees most with their vote is selected:
#   dasuite sweep choose --src lab.csv --tgt field.csv --predictions labels.csv
# Most keep the default preprocessing, so that they outvote a step that erases the classes.
select: consensus
methods:
  - loop
  - loop: {preprocess: zscore}
  - loop: {preprocess: l2}
  - jda: {kernel: primal, dim: 30, lambda: 0.1, label: jda primal}
  - spl
  - logistic
  - nn

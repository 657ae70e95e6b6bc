# One sampled source, and three labelled target rows of each class.
tasks: all
shots: 3
source_per_class: {amazon: 20, caltech: 8, webcam: 8, dslr: 8}
trials: 20
methods:
  - svm: {train_on: source}
  - svm: {train_on: target}
  - svm
  - adaboost
  - mstradaboost
  - covboost
  - loop

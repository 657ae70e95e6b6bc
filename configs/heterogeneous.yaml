# From 800 SURF features to 4096 DeCAF6 features, under the protocol of pa's paper.
# Compare pa with the two rows that use no source before crediting it with any transfer.
tasks:
  - caltech->webcam-decaf6
  - amazon->webcam-decaf6
  - caltech->dslr-decaf6
  - amazon->dslr-decaf6
preprocess: [l2]
shots: 3
source_per_class: 20
trials: 10
methods:
  - pa
  - pa: {use_source: false}
  - svm: {train_on: target, c: 100}

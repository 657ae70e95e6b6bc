# The neural methods, trained end to end on pixels. They need the extra `networks`.
benchmark: digits
tasks: all
trials: 3
methods:
  - tpn: {network: cnn}
  - tpn: {network: cnn, alpha: 0, beta: 0}
  - tpn: {network: cnn, augment: false}
  - mlp: {network: cnn}
  - dann: {network: cnn}
  - cdan: {network: cnn}
  - mcc: {network: cnn}
  - shot: {network: cnn}

# The neural methods on features, beside the same network on the source alone (mlp).
# They need the extra `networks`. For the same on pixels, see cnn.yaml.
tasks: all
trials: 3
methods: [mlp, dann, cdan, mcc, shot]

# The target holds classes that the source lacks. Say which with --splits or --source-classes.
tasks: all
open_set: true
methods: [nn, logistic, spl, oslpp, loop]

# Each trial thins the target to other class proportions.
tasks: all
label_shift: 0.3
trials: 5
methods: [logistic, em, iw, spl, loop]

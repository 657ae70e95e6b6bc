# JDA at its paper's settings, beside no adaptation, on the 12 Office+Caltech10 tasks.
# On SURF those are the linear kernel, 100 dimensions, lambda 1 and 10 iterations.
tasks: all
methods: [nn, jda]

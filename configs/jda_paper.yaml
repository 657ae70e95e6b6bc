# The 36 tasks of the JDA paper (Long et al. 2013), each benchmark at the paper's settings.
benchmark: [digits, coil, pie, surf]
methods: [nn, pca, tca, jda]

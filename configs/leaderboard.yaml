# Every method that needs no target labels, at its defaults. aelm is blind, so it is set apart.
tasks: all
methods: [nn, svm, pca, tca, jda, bda, tjm, jgsa, gfk, sa, coral, easytl, ot, meda, tpn, loop, aelm]

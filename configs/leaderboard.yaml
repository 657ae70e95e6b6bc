# Every method that needs no target labels, at its defaults. aelm is blind, so it is set apart.
# The baselines for an open set and for label shift are in their own configs.
tasks: all
methods:
  [nn, logistic, svm, forest, pca, tca, jda, bda, tjm, jgsa, artl, meda, dice, agecs, gfk, sa, coral,
   easytl, ot, tpn, spl, loop, aelm]

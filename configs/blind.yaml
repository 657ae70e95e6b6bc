# No target row reaches fitting or preprocessing.
tasks: all
blind: true
methods: [nn, svm, aelm]

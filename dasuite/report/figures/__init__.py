"""Each kind of figure, drawn from a grid."""

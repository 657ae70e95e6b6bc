"""Each kind of table, made from a grid."""

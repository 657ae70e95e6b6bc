"""Kernels, eigensolvers, graphs and neighbours: arrays in, arrays out."""

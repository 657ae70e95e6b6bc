"""Fitted state as arrays: maps of rows, classifiers, and the files that they are saved in."""

"""Fitted state as arrays: maps of rows, classifiers, and the predictor that can be saved."""

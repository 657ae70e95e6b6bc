"""Boosting with a few labelled target rows."""

METHODS = {"adaboost": "AdaBoost", "mstradaboost": "MsTrAdaBoost", "covboost": "CovBoost"}

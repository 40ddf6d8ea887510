"""Trials of every rule over the paper's infinitely many classifiers."""

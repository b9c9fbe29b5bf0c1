"""Fitted scikit-learn estimators as plain arrays, so that a model file needs no pickle."""

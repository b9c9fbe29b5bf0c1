"""Classifiers of sequences, their trainers, and their evaluation."""

from relgaze.models.hmm.classifier import HMMClassifier

__all__ = ["HMMClassifier"]

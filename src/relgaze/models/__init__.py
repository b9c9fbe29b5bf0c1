"""Classifiers of sequences, their trainers, and their evaluation."""

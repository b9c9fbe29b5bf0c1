"""Proactive retrieval: evidence of interest from ratings and words, and its combination."""

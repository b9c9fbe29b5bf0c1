"""Collect readers' ratings of titles, and evaluate the model that predicts them.

\b
Example:
  relgaze ratings import ratings.csv --liked-from 4
"""

"""Look after a study: list, annotate, merge, rename, remove and verify its sessions.

\b
Example:
  relgaze study list --study my-study
"""

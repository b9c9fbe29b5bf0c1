"""Write a study in forms that other programs and other people can use.

\b
Example:
  relgaze export bids --study my-study --out my-study-bids
  relgaze export tables --study my-study --out tables
"""

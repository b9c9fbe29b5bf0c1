"""The table of the PASCAL challenge "Inferring relevance from eye movements" (2005)."""

from relgaze.data.pascal.fetch import fetch_pascal
from relgaze.data.pascal.reader import read_pascal

__all__ = ["fetch_pascal", "read_pascal"]

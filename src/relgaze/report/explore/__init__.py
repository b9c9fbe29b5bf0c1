"""The page of `relgaze explore`."""

from relgaze.report.explore.page import write_exploration

__all__ = ["write_exploration"]

"""Plots for a paper. Each takes a trial and perhaps axes, and returns its matplotlib Figure."""

from relgaze.plot.heatmaps import heatmap
from relgaze.plot.probabilities import relevance
from relgaze.plot.scanpaths import scanpath
from relgaze.plot.timelines import timeline

__all__ = ["heatmap", "relevance", "scanpath", "timeline"]

"""Kernel classifiers on sentence summaries. See docs/methods/models.md."""

from relgaze.models.kernels.classifiers import GaussianProcess, LargeMargin

__all__ = ["GaussianProcess", "LargeMargin"]

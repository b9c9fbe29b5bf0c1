"""Kernel classifiers on sentence summaries. See docs/models/kernels.md."""

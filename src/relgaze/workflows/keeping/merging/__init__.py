"""Bringing another study's sessions, corrections and ratings into this one."""

from relgaze.workflows.keeping.merging.merge import Merged, merge_study

__all__ = ["Merged", "merge_study"]

"""Adding columns to the trials and words of a study. See docs/guides/keeping.md."""

from relgaze.workflows.keeping.annotating.study import Annotated, ColumnChanges, annotate_study

__all__ = ["Annotated", "ColumnChanges", "annotate_study"]

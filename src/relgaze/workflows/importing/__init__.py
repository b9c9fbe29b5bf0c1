"""Adding recordings from files to a study. See docs/guides/importing.md."""

from relgaze.workflows.importing.batch import FileOutcome, import_files

__all__ = ["FileOutcome", "import_files"]

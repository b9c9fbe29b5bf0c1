"""A study as tidy tables, with a codebook and R scripts. See docs/guides/sharing.md."""

from relgaze.workflows.exporting.tables.study import TablesExport, export_tables

__all__ = ["TablesExport", "export_tables"]

"""A stimulus sheet's rows, read as any other spreadsheet's."""

from relgaze.data.text.spreadsheet import Rows, read_rows

__all__ = ["Rows", "read_rows"]

"""Figures and HTML, from tables handed to it."""

from relgaze.report.contents import Contents, ModelResults
from relgaze.report.page import write_report

__all__ = ["Contents", "ModelResults", "write_report"]

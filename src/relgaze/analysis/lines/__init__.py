"""Which line of text each fixation was on, in spite of vertical drift."""

from relgaze.analysis.lines.assignment import LineSettings, assign_lines
from relgaze.analysis.lines.layout import with_lines

__all__ = ["LineSettings", "assign_lines", "with_lines"]

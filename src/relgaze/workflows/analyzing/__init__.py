"""From a study's sessions to its tables. See docs/batch.md."""

from relgaze.workflows.analyzing.stages import Tables, analyze_recording
from relgaze.workflows.analyzing.study import Analysis, analyzed

__all__ = ["Analysis", "Tables", "analyze_recording", "analyzed"]

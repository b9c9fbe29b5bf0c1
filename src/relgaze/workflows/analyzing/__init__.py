"""From a study's sessions to its tables. See docs/guides/analysis.md."""

from relgaze.workflows.analyzing.stages import Tables, analyze_recording
from relgaze.workflows.analyzing.study import Analysis, analysis_in_memory, analyzed

__all__ = ["Analysis", "Tables", "analysis_in_memory", "analyze_recording", "analyzed"]

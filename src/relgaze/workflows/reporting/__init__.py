"""From a study's results to its report. See docs/guides/report.md."""

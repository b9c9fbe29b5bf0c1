"""Running a session, and checking beforehand that it will work. See docs/guides/sessions.md."""

from relgaze.workflows.session.running import SessionSummary, run_session

__all__ = ["SessionSummary", "run_session"]

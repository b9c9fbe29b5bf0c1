"""What the experimenter is told during a session, and at its end. See docs/guides/sessions.md."""

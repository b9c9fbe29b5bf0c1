"""Looking after a study once its sessions are stored. See docs/guides/keeping.md."""

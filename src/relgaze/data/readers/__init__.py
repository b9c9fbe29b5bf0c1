"""Readers of recordings, chosen by content."""

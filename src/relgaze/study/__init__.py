"""The objects that a script or a notebook works with. See docs/guides/python.md."""

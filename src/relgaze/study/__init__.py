"""The objects that a script or a notebook works with. See docs/python.md."""

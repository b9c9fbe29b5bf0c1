"""Figures and HTML, from tables handed to it."""

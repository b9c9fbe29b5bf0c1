"""Writing a study in forms that other programs read."""

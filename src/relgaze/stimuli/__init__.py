"""Stimulus sheets, counterbalanced lists, and screens with their word boxes."""

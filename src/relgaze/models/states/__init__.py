"""Processing states: what readers were doing at each fixation. See docs/states.md."""

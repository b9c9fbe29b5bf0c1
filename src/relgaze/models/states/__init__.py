"""Processing states: what readers were doing at each fixation. See docs/methods/states.md."""

"""From samples to fixations, lines, words, reading measures and features."""

"""The moves that lead to fixations on text: the table that processing states are found in."""

MOVE_COLUMNS = ("fixation_ms", "saccade_words", "forward", "lines_down", "seen_before")
"""A fixation and the saccade into it. On a trial's first, those of the saccade are missing.

`saccade_words` is the saccade's length over that of the screen's average word. `forward` is 1 if
it went in the direction of the script, else 0. `lines_down` is negative upward. `seen_before` is 1
if the gaze had been on this line and left it, else 0.
"""

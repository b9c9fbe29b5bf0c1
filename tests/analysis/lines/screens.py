"""Invented screens and scanpaths. A letter is 10 pixels wide and a word's box 60."""

import numpy as np
import pandas as pd


def screen(line_y, n_words=10, trial="a", height=40):
    """Lines that start at x = 100. `n_words` is one number, or one for each line."""
    boxes = [
        (100 + 60 * word, y - height / 2, 160 + 60 * word, y + height / 2)
        for y, count in zip(line_y, np.broadcast_to(n_words, len(line_y)), strict=True)
        for word in range(count)
    ]
    words = pd.DataFrame(boxes, columns=["left", "top", "right", "bottom"])
    return words.assign(trial=trial, word=words.index + 1, text="lorem")


def scanpath(points, trial="a"):
    fixations = pd.DataFrame(points, columns=["x", "y"], dtype=float)
    start_ms = 250 * fixations.index
    return fixations.assign(trial=trial, start_ms=start_ms, end_ms=start_ms + 220)


def reading(line_y, lines=None, n_words=10):
    """A fixation on each word of `lines`, which is all by default, with its `true_line`."""
    lines = lines or range(1, len(line_y) + 1)
    counts = np.broadcast_to(n_words, len(line_y))
    path = [(line, word) for line in lines for word in range(counts[line - 1])]
    fixations = scanpath([(130 + 60 * word, line_y[line - 1]) for line, word in path])
    jitter = np.random.default_rng(0).normal(0, 3, len(path))
    return fixations.assign(y=fixations.y + jitter, true_line=[line for line, _ in path])


def numbers(column):
    """With 0 for empty."""
    return column.fillna(0).tolist()

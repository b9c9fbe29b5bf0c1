"""Simulated reading of a list of sentences, in any order, with the true lines known."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

LETTER_PX = 14
LEFT_PX, TOP_PX = 200, 150


@dataclass(frozen=True)
class Fault:
    """What the tracker adds, in line spacings. Each drift goes up or down at random."""

    noise: float = 0.12
    offset: float = 0.0
    slope: float = 0.0  # over 60 letters
    stretch: float = 0.0  # from the first line to the last
    creep: float = 0.0  # from the first fixation to the last


def simulate_lists(
    n_trials: int, fault: Fault, n_fixations: tuple[int, int] = (1, 40), seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fixations, with `true_line`, and words: ten lines of 3 to 12 words, narrow or wide apart."""
    random = np.random.default_rng(seed)
    fixations, words = [], []
    for trial in map(str, range(n_trials)):
        spacing = LETTER_PX * random.uniform(2, 6)
        edges = [np.cumsum([0, *random.integers(3, 10, random.integers(3, 13))]) for _ in range(10)]
        number = 0
        for line, letters in enumerate(edges):
            y = TOP_PX + spacing * line
            for start, end in pairwise(letters):
                number += 1
                left, right = LEFT_PX + LETTER_PX * start, LEFT_PX + LETTER_PX * end
                box = left, y - LETTER_PX, right, y + LETTER_PX
                words.append((trial, number, "x" * (end - start - 1), *box, line + 1))

        count = random.integers(n_fixations[0], n_fixations[1] + 1)
        lines, letters = _scanpath(edges, count, random)
        shapes = np.array([np.ones(count), letters / 60, lines / 9, np.arange(count) / count])
        sizes = random.choice([-1, 1], 4) * [fault.offset, fault.slope, fault.stretch, fault.creep]
        height = lines + sizes @ shapes + random.normal(0, fault.noise, count)
        x = LEFT_PX + LETTER_PX * (letters + random.normal(0, 1, count))
        start_ms = 250.0 * np.arange(count)
        y = TOP_PX + spacing * height
        fixations += zip([trial] * count, start_ms, start_ms + 220, x, y, lines + 1, strict=True)
    return (
        pd.DataFrame(fixations, columns=["trial", "start_ms", "end_ms", "x", "y", "true_line"]),
        pd.DataFrame(
            words, columns=["trial", "word", "text", "left", "top", "right", "bottom", "line"]
        ),
    )


def _scanpath(
    edges: list[np.ndarray], count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each fixation's line and letter, for a reader with habits of their own."""
    in_order, gives_up = random.uniform(0, 1), random.uniform(0.03, 0.5)
    line, word = (0 if random.random() < 0.5 else random.integers(10)), 0
    path = []
    for _ in range(count):
        path.append((line, random.uniform(edges[line][word], edges[line][word + 1])))
        word = max(word + random.choice([-2, -1, 0, 1, 2], p=[0.04, 0.08, 0.13, 0.5, 0.25]), 0)
        if word >= len(edges[line]) - 1 or random.random() < gives_up:
            line = line + 1 if line < 9 and random.random() < in_order else random.integers(10)
            word = 0 if random.random() < 0.6 else random.integers(len(edges[line]) - 1)
    lines, letters = zip(*path, strict=True)
    return np.array(lines), np.array(letters)

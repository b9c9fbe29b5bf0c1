"""Invented screens and scanpaths. Letters are 10 pixels wide, and lines 50 apart."""

import numpy as np
import pandas as pd


def screen(*lines, trial="t", **by_line):
    """A words table whose boxes take in the space that follows. `by_line` gives more columns."""
    rows = []
    for line, text in enumerate(lines):
        left = 100
        for word in text.split():
            right = left + 10 * (len(word) + 1)
            box = {"left": left, "top": 50 * line, "right": right, "bottom": 50 * line + 50}
            more = {name: values[line] for name, values in by_line.items()}
            rows.append({"trial": trial, "word": len(rows) + 1, "text": word, **box, **more})
            left = right
    return pd.DataFrame(rows)


def scanpath(words, *steps):
    """Fixations from (word, duration [, letters into the word]). The word None is off the text."""
    boxes, rows, time = words.set_index("word"), [], 0
    for word, duration, *letters in steps:
        x, y = 5.0, 900.0
        if word is not None:
            x, y = boxes.left[word] + 10.0 * (letters or [1])[0], boxes.top[word] + 25.0
        rows.append((words.trial.iloc[0], time, time + duration, x, y, word))
        time += duration + 30
    columns = ["trial", "start_ms", "end_ms", "x", "y", "word"]
    return pd.DataFrame(rows, columns=columns).astype({"word": "Int64"})


def random_study(seed, n_trials=40):
    """Shuffled tables with gaps in the word numbers, unread trials and fixations on no word."""
    rng = np.random.default_rng(seed)
    words, fixations = [], []
    for trial in map(str, range(n_trials)):
        size = rng.integers(1, 14)
        numbers = np.cumsum(rng.integers(1, 4, size))
        sentences = 1 + np.cumsum(rng.random(size) < 0.3)
        for at, (number, sentence) in enumerate(zip(numbers, sentences, strict=True)):
            words.append((trial, number, "word", 50 * at, 0, 50 * at + 50, 50, sentence))
        at, time = 0, 0
        for _ in range(rng.integers(0, 30) * (rng.random() < 0.9)):
            at = np.clip(at + rng.choice([-4, -2, -1, 0, 1, 1, 1, 2, 3]), 0, size - 1)
            word, duration = None if rng.random() < 0.1 else numbers[at], rng.integers(50, 400)
            fixations.append((trial, time, time + duration, 50 * at + 50 * rng.random(), 25, word))
            time += duration + 30
    box = ["left", "top", "right", "bottom"]
    words = pd.DataFrame(words, columns=["trial", "word", "text", *box, "sentence"])
    fixations = pd.DataFrame(fixations, columns=["trial", "start_ms", "end_ms", "x", "y", "word"])
    return fixations.sample(frac=1, random_state=rng), words.sample(frac=1, random_state=rng)


def each_trial(fixations, words):
    """The name, the (word, duration) pairs in time order, and each word's sentence."""
    for trial, shown in words.groupby("trial"):
        rows = fixations[fixations.trial == trial].sort_values("start_ms").itertuples()
        path = [(None if pd.isna(r.word) else int(r.word), r.end_ms - r.start_ms) for r in rows]
        yield trial, path, dict(sorted(zip(shown.word, shown.sentence, strict=True)))


def cells(values):
    """A list with None for what is missing."""
    return [None if pd.isna(value) else value for value in values]

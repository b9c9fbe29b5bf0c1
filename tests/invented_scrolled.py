"""An invented study of documents that scroll, with a box for each line and no words."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

SCREEN_PX = (2560, 1440)
INTERVAL_MS = 12
LINE_PX = 56
_LEFT, _RIGHT, _TOP = 680, 1880, 160
_BUTTON = (2380, 1340)


class ScrolledStudy(NamedTuple):
    """Three plain tables, and the true fixations: `y` on the screen, and `line` 0 on the button."""

    samples: pd.DataFrame
    words: pd.DataFrame
    trials: pd.DataFrame
    truth: pd.DataFrame


def write_scrolled_study(folder, **options):
    """Write samples.csv, words.csv and trials.csv, and return their paths in that order."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder) / f"{name}.csv" for name in ("samples", "words", "trials")]
    for path, table in zip(paths, scrolled_study(**options), strict=False):
        table.to_csv(path, index=False)
    return paths


def scrolled_study(readers=4, documents=3, lines=(6, 12), noise_px=3.0, offset_px=10.0, seed=0):
    """Every reader reads every document, and reads its relevant paragraphs somewhat more closely.

    `lines` bounds a paragraph's length. `offset_px` is the spread of each trial's calibration
    error. Odd readers scroll smoothly, and even ones in jumps.
    """
    rng = np.random.default_rng(seed)
    layouts = [_document(rng, lines) for _ in range(documents)]
    appeals = [rng.beta(0.6, 1.6, layout["sentence"].max()) for layout in layouts]
    parts = []
    for reader in range(1, readers + 1):
        pace = rng.lognormal(0, 0.15)
        for number, (layout, appeal) in enumerate(zip(layouts, appeals, strict=True), 1):
            ids = {"trial": f"P{reader:02}-D{number:02}"}
            relevant = rng.random(len(appeal)) < appeal
            samples, truth = _reading(rng, layout, relevant, pace, smooth=reader % 2 == 1)
            error = rng.normal(0, offset_px, 2) + rng.normal(0, noise_px, (len(samples), 2))
            samples[["x", "y"]] = (samples[["x", "y"]] + error).round(1)
            labels = np.where(relevant, "R", "I")[layout["sentence"] - 1]
            trial = pd.DataFrame({"participant": [f"P{reader:02}"], "item": f"D{number:02}"})
            tables = samples, layout.assign(label=labels), trial, truth
            parts.append([table.assign(**ids)[["trial", *table]] for table in tables])
    return ScrolledStudy(*(pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True)))


def _document(rng, lines):
    counts = rng.integers(lines[0], lines[1] + 1, rng.integers(5, 8))
    sentence = np.repeat(np.arange(len(counts)), counts) + 1
    line = np.arange(len(sentence)) + 1
    top = _TOP + LINE_PX * (line - 1) + 70 * (sentence - 1)
    right = np.full(len(line), _RIGHT) - rng.integers(0, 50, len(line))
    right[np.cumsum(counts) - 1] -= rng.integers(100, 800, len(counts))
    box = {"left": _LEFT, "top": top, "right": right, "bottom": top + LINE_PX}
    return pd.DataFrame({"word": line, "text": "", **box, "line": line, "sentence": sentence})


def _targets(rng, layout, relevant):
    """Yield `x, line` of each fixation, where line 0 is the button."""
    again = [at for at in np.flatnonzero(relevant) if rng.random() < 0.3]
    for at in [*range(len(relevant)), *again]:
        care = np.clip(rng.normal(0.8 if relevant[at] else 0.65, 0.2), 0.2, 1)
        paragraph = layout[layout["sentence"] == at + 1]
        for row in paragraph[: max(2, round(care * len(paragraph)))].itertuples():
            x = row.left + rng.uniform(20, 70)
            while x < row.right - 10:
                yield x, row.line
                step = rng.uniform(80, 150) / care**0.5
                x += -70 if rng.random() < 0.1 and x > row.left + 150 else step
        if rng.random() < 0.15:
            yield _BUTTON[0], 0
    yield _BUTTON[0], 0


def _reading(rng, layout, relevant, pace, smooth):
    middles = ((layout["top"] + layout["bottom"]) / 2).to_numpy()
    furthest = max(layout["bottom"].max() + _TOP - SCREEN_PX[1], 0)
    rows, truth, scroll = [], [], 0.0

    def look(x, line, scrolls):
        # The eye stays on its line, and so moves with the text.
        ys = middles[line - 1] - scrolls if line else np.full(len(scrolls), _BUTTON[1])
        if rows:
            rows.append(((rows[-1][0] + x) / 2, (rows[-1][1] + ys[0]) / 2, scrolls[0]))
        start_ms = len(rows) * INTERVAL_MS
        rows.extend((x, y, each) for y, each in zip(ys, scrolls, strict=True))
        truth.append((start_ms, len(rows) * INTERVAL_MS, x, ys.mean(), scrolls.mean(), line))

    for x, line in _targets(rng, layout, relevant):
        count = max(8, round(pace * rng.lognormal(np.log(210), 0.25) / INTERVAL_MS))
        scrolls = np.full(count, scroll)
        if line and not 120 < middles[line - 1] - scroll < 1100:
            goal = float(np.clip(round(middles[line - 1] - rng.uniform(400, 800)), 0, furthest))
            if smooth and 0 < middles[line - 1] - scroll < SCREEN_PX[1] and goal != scroll:
                glide = np.linspace(scroll, goal, round(abs(goal - scroll) / 12) + 2).round()
                scrolls = np.concatenate([scrolls[:5], glide, np.full(5, goal)])
            else:
                scrolls[:] = goal
            scroll = goal
        look(x, line, scrolls)
    samples = pd.DataFrame(rows, columns=["x", "y", "scroll_y"])
    samples.insert(0, "time_ms", np.arange(len(samples)) * INTERVAL_MS)
    return samples, pd.DataFrame(
        truth, columns=["start_ms", "end_ms", "x", "y", "scroll_y", "line"]
    )

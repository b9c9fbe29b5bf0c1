"""The cost of one long trial, beside the same gaze in twenty short ones.

python -m benchmarks.long_trial

The gaze is invented: 20 pages of 10 lines, with 1,000 fixations on each, and a drift. The long
trial stacks the pages into one document, which either scrolls or is all in view.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.command_cost import cost_of
from benchmarks.harness import best_seconds, print_machine, print_table
from relgaze.analysis.words import assign_words

PAGES, LINES, WORDS, FIXATIONS = 20, 10, 12, 1000
SPACING_PX, WORD_PX, MARGIN_PX = 64, 96, 100
SHORT, SCROLLING, TALL = "20 trials", "One trial that scrolls", "One trial, no scroll_y"


def tables(shape: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the fixations and the words, arranged as SHORT, SCROLLING or TALL."""
    random = np.random.default_rng(0)
    page, place = np.divmod(np.arange(PAGES * FIXATIONS), FIXATIONS)
    line, along = np.divmod(place * LINES / FIXATIONS, 1)
    # Each line is read in order, several times over.
    x = MARGIN_PX + WORD_PX * (WORDS * (8 * along % 1) + random.uniform(0, 0.9, len(page)))
    drift = 0.3 * np.sin(np.arange(len(page)) / 700) + random.normal(0, 0.12, len(page))
    y = MARGIN_PX + SPACING_PX * (line + 0.5 + drift)
    start_ms = 250 * np.arange(len(page))
    gaze = pd.DataFrame({"trial": page + 1, "start_ms": start_ms, "end_ms": start_ms + 220})
    gaze = gaze.assign(x=x, y=y)

    word = np.arange(PAGES * LINES * WORDS)
    trial = np.ones_like(word)
    if shape == SHORT:
        trial, word = trial + word // (LINES * WORDS), word % (LINES * WORDS)
    elif shape == SCROLLING:
        gaze = gaze.assign(trial=1, scroll_y=page * LINES * SPACING_PX)
    else:
        gaze = gaze.assign(trial=1, y=y + page * LINES * SPACING_PX)
    left, top = MARGIN_PX + WORD_PX * (word % WORDS), MARGIN_PX + SPACING_PX * (word // WORDS)
    words = pd.DataFrame({"trial": trial, "word": word + 1, "text": "lorem", "left": left})
    return gaze, words.assign(top=top, right=left + WORD_PX, bottom=top + SPACING_PX)


def costs(shape: str) -> dict[str, tuple[float, int | None]]:
    """Return the CPU seconds of each route, and the peak bytes of those that are commands."""
    gaze, words = tables(shape)
    (seconds,) = best_seconds(lambda: assign_words(gaze, words), repeats=3, clock=process_time)
    with tempfile.TemporaryDirectory() as folder:
        gaze.to_csv(file := Path(folder, "P01.csv"), index=False)
        words.to_csv(boxes := Path(folder, "words.csv"), index=False)
        study = "--study", Path(folder, "study")
        cost_of("import", file, "--words", boxes, *study)
        out = "--out", Path(folder, "out")
        commands = {
            "`measures`": cost_of("measures", file, "--words", boxes, *out, *study),
            "`analyze`": cost_of("analyze", *study, "--jobs", 1),
        }
    of_commands = {name: (cost.cpu_s, cost.peak_bytes) for name, cost in commands.items()}
    return {"`assign_words`": (seconds, None), **of_commands}


def _rows() -> Iterator[list[str]]:
    measured = {shape: costs(shape) for shape in (SHORT, SCROLLING, TALL)}
    for route, (short_s, _) in measured[SHORT].items():
        for shape, routes in measured.items():
            seconds, peak = routes[route]
            megabytes = f"{peak / 1e6:.0f}" if peak else ""
            yield [route, shape, f"{seconds:.2f}", f"{seconds / short_s:.1f}", megabytes]


def main() -> None:
    print_machine()
    print_table(
        f"{PAGES * FIXATIONS:,} fixations on {PAGES * LINES} lines",
        ("Route", "Gaze", "CPU, s", "Ratio", "Peak, MB"),
        _rows(),
    )


if __name__ == "__main__":
    main()

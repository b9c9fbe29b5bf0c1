"""Lines and fixations on documents that scroll: real gaze under a made-up scroll.

python -m benchmarks.scrolling
"""

from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.harness import best_seconds, print_machine, print_table, shared_data
from benchmarks.line_accuracy import NEAREST, read_carr
from relgaze.analysis.fixations import find_fixations
from relgaze.analysis.gaze import in_document
from relgaze.analysis.lines import assign_lines
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen

_PARAGRAPH_GAP_PX = 64
_GREL_SCREEN = Screen(px_per_degree=(45, 45))
# A wheel's notch, and the time over which a browser glides through one.
_NOTCH_PX, _GLIDE_MS, _NOTCH_EVERY_MS = 120, 200, 2500


def as_documents(
    fixations: pd.DataFrame, words: pd.DataFrame, passages: int, is_shuffled: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stack Carr's passages into documents that scroll a passage at a time.

    The gaze stays where it was on the screen, with its real drift, and `gold` is renumbered.
    """
    names = fixations.trial.unique()
    read, shown = [], []
    for first in range(0, len(names), passages):
        scroll, lines, count = 0, 0, 0
        turns = np.arange(passages)
        if is_shuffled:
            turns = np.random.default_rng(first).permutation(passages)
        for turn, name in zip(turns, names[first : first + passages], strict=False):
            gaze, text = fixations[fixations.trial == name], words[words.trial == name]
            times = {edge: gaze[edge] + 1e6 * turn for edge in ("start_ms", "end_ms")}
            gold = (gaze.gold + lines).where(gaze.gold > 0, 0)
            read.append(gaze.assign(trial=str(first), scroll_y=scroll, gold=gold, **times))
            box = {edge: text[edge] + scroll for edge in ("top", "bottom")}
            numbers = {"line": text.line + lines, "word": text.word + count}
            shown.append(text.assign(trial=str(first), **box, **numbers))
            scroll += text.bottom.max() - text.top.min() + _PARAGRAPH_GAP_PX
            lines, count = lines + text.line.max(), count + text.word.max()
    return pd.concat(read), pd.concat(shown, ignore_index=True)


def _right(fixations: pd.DataFrame, lines: pd.Series) -> str:
    return f"{100 * (lines.fillna(0).astype(int) == fixations.gold).mean():.1f}"


def _line_rows(folder: Path) -> Iterator[list[object]]:
    passages = read_carr(folder)
    for count, is_shuffled in [(1, False), (4, False), (6, True), (12, False), (24, True)]:
        fixations, words = as_documents(*passages, count, is_shuffled)
        (seconds,) = best_seconds(
            lambda f=fixations, w=words: assign_lines(f, w), repeats=3, clock=process_time
        )
        yield [
            f"{count}{', read out of order' * is_shuffled}",
            words.line.max(),
            _right(fixations, assign_lines(fixations, words).line),
            _right(fixations, assign_lines(in_document(fixations), words).line),
            _right(fixations, assign_lines(fixations, words, NEAREST).line),
            f"{seconds:.2f}",
        ]


def _fixation_rows(folder: Path) -> Iterator[list[object]]:
    """Move g-REL's gaze with a text that glides, as an eye that follows perfectly would move."""
    samples = pd.read_csv(folder / "samples.csv.gz")
    lines = pd.read_csv(folder / "lines.csv").assign(left=800, right=1760, word=lambda t: t.line)
    words = pd.read_csv(folder / "trials.csv")[["trial", "item"]].merge(lines)
    notches, since_ms = np.divmod(samples.time_ms, _NOTCH_EVERY_MS)
    glide = (since_ms / _GLIDE_MS).clip(upper=1)
    scroll = -_NOTCH_PX * np.where(notches % 2, 1 - glide, glide)
    moved = samples.assign(y=samples.y - scroll, scroll_y=scroll)

    def dwell(table: pd.DataFrame) -> tuple[pd.Series, int]:
        found = find_fixations(Recording("g-REL", samples=table), _GREL_SCREEN)
        placed = assign_lines(found[found.accepted], words)
        return placed.groupby(["trial", "line"]).duration_ms.sum(), len(placed)

    still_ms, still_count = dwell(samples)
    for name, table in {"with": moved, "without": moved.drop(columns="scroll_y")}.items():
        line_ms, count = dwell(table)
        both = pd.concat([still_ms, line_ms], axis=1).fillna(0)
        yield [
            f"{name} scroll_y",
            f"{100 * count / still_count:.1f}",
            f"{100 * line_ms.sum() / still_ms.sum():.1f}",
            f"{both.corr().iloc[0, 1]:.3f}",
        ]


def main() -> None:
    print_machine()
    print_table(
        "Carr et al.'s passages as documents: per cent of fixations on the agreed line",
        ["passages", "most lines", "hmm", "hmm, blind to the scroll", "nearest", "CPU, s"],
        _line_rows(shared_data() / "carr"),
    )
    print_table(
        "g-REL's gaze following a gliding text, against the same gaze on a still one",
        ["samples", "fixations, %", "time on lines, %", "correlation of lines' times"],
        _fixation_rows(shared_data() / "g-rel"),
    )


if __name__ == "__main__":
    main()

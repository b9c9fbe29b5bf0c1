"""The simulated reader on question screens, saved as monocular 1000 Hz EyeLink ASC files.

The scanpaths are the reader's own. The samples are not the simulated tracker's, which is too slow
for a hundred million of them: they are straight saccades, a blink a trial, and white noise.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.experiment.trackers.simulated.reader import Reader
from relgaze.experiment.trackers.simulated.walk import Look
from relgaze.stimuli.trial import Line, PlannedTrial

SCREEN_OPTIONS = ("--screen-cm", "38x30", "--distance-cm", 65)

_LABELS = tuple("IIIIIRRRRC")
_HEADER = "** CONVERTED FROM simulated.edf\nMSG\t0 DISPLAY_COORDS 0 0 1279 1023\n"
_SAMPLES = "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
# Times keep seven digits, so that all rows are of one width.
_FIRST_MS = 1_000_000
_SACCADE_MS, _BLINK_MS, _PAUSE_MS = 45, 100, 2000
_ROW = np.dtype(
    [("seconds", "S4"), ("ms", "S3"), ("x", "S8"), ("y", "S8"), ("pupil", "S8"), ("end", "S5")]
)


class Written(NamedTuple):
    recordings: Path
    words: Path
    n_samples: int


def write_study(folder: Path, n_participants: int, n_trials: int) -> Written:
    """A file for each participant, and one table of the labelled words that they all read."""
    screens = [_screen(str(number + 1)) for number in range(n_trials)]
    (recordings := folder / "recordings").mkdir(parents=True)
    pd.concat(words for _, words in screens).to_csv(folder / "words.csv", index=False)
    n_samples = sum(
        _write_session(recordings / f"P{number + 1:03}.asc", screens, seed=number)
        for number in range(n_participants)
    )
    return Written(recordings, folder / "words.csv", n_samples)


def _screen(item: str) -> tuple[PlannedTrial, pd.DataFrame]:
    rng = np.random.default_rng(int(item))
    lines = [Line(at, "", str(label)) for at, label in enumerate(rng.permutation(_LABELS), 1)]
    boxes = []
    for line in lines:
        edges = 80 + np.cumsum([0, *rng.integers(60, 135, rng.integers(4, 9))])
        top = 20 + 80 * line.sentence
        boxes += [
            (left, top, right, top + 80, line.sentence, line.sentence, line.label)
            for left, right in pairwise(edges)
        ]
    columns = ["left", "top", "right", "bottom", "line", "sentence", "label"]
    words = pd.DataFrame(boxes, columns=columns)
    texts = ["w" * (width // 14) for width in words["right"] - words["left"]]
    return PlannedTrial(item, "", tuple(lines)), words.assign(
        trial=item, word=words.index + 1, text=texts
    )


def _write_session(path: Path, screens: list[tuple[PlannedTrial, pd.DataFrame]], seed: int) -> int:
    reader, rng = Reader(path.stem), np.random.default_rng(seed)
    start, n_samples = _FIRST_MS, 0
    with path.open("wb") as file:
        file.write(_HEADER.encode())
        for trial, words in screens:
            rows = _rows(reader.read(trial, words).looks, start, rng)
            end = start + len(rows)
            opening = f"MSG\t{start} TRIALID {trial.item}\nSTART\t{start} \tLEFT\tSAMPLES\tEVENTS\n"
            item = f"MSG\t{end} !V TRIAL_VAR item {trial.item}\n"
            file.write((opening + _SAMPLES).encode())
            file.write(rows.tobytes())
            file.write(f"END\t{end}\n{item}MSG\t{end} TRIAL_RESULT 0\n".encode())
            start, n_samples = end + _PAUSE_MS, n_samples + len(rows)
    return n_samples


def _rows(looks: list[Look], start_ms: int, rng: np.random.Generator) -> np.ndarray:
    """A trial's lines of samples, put together from ready-made cells."""
    x, y, durations = np.array([look[:3] for look in looks]).T
    ends = np.cumsum(durations + _SACCADE_MS) - _SACCADE_MS
    corners = np.column_stack([ends - durations, ends]).ravel()
    times = np.arange(int(ends[-1]))
    rows = np.empty(len(times), _ROW)
    seconds, ms = np.divmod(start_ms + times, 1000)
    rows["seconds"], rows["ms"] = _digits(4)[seconds], _digits(3)[ms]
    for name, values in (("x", x), ("y", y), ("pupil", rng.normal(900, 10, len(looks)))):
        tenths = 10 * np.interp(times, corners, values.repeat(2)) + rng.integers(-8, 9, len(times))
        rows[name] = _cells()[tenths.astype(int)]
    rows["end"] = b"\t...\n"
    blink = rows[int(rng.choice(ends)) :][:_BLINK_MS]
    blink["x"], blink["y"], blink["pupil"] = b"\t      .", b"\t      .", _cells()[0]
    return rows


@cache
def _digits(width: int) -> np.ndarray:
    return np.array([f"{number:0{width}}" for number in range(10**width)], "S")


@cache
def _cells() -> np.ndarray:
    return np.array([f"\t{tenths / 10:7.1f}" for tenths in range(12_800)], "S")

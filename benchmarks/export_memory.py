"""Peak memory of `relgaze export tables`, for a study and for one of ten times as many sessions.

The sessions are invented fixations, one on each word. Each export runs in a process of its own,
after `analyze`.
"""

import tempfile
from pathlib import Path

from benchmarks.command_cost import cost_of
from benchmarks.harness import print_machine, print_table

TRIALS, LINES, WORDS_IN_LINE = 50, 8, 10
SESSION_COUNTS = (3, 30)
FORMATS = ("csv", "parquet")


def write_tables(folder: Path, n_sessions: int) -> None:
    import numpy as np
    import pandas as pd

    trial, word = np.divmod(np.arange(TRIALS * LINES * WORDS_IN_LINE), LINES * WORDS_IN_LINE)
    top, left = 100 * np.array(np.divmod(word, WORDS_IN_LINE)) + 100
    boxes = {"left": left, "top": top, "right": left + 100, "bottom": top + 100}
    words = pd.DataFrame({"trial": trial, "word": word + 1, "text": "word", **boxes})
    words.to_csv(folder / "words.csv", index=False)
    (folder / "fixations").mkdir()
    for number in range(n_sessions):
        ends = 300 * word + np.random.default_rng(number).integers(100, 280, len(word))
        fixations = {"start_ms": 300 * word, "end_ms": ends, "x": left + 50, "y": top + 50}
        table = pd.DataFrame({"trial": trial, **fixations})
        table.to_csv(folder / "fixations" / f"P{number}.csv", index=False)


def peaks_mb(n_sessions: int) -> list[int]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = ("--study", folder / "study")
        write_tables(folder, n_sessions)
        cost_of("import", folder / "fixations", "--words", folder / "words.csv", *study)
        cost_of("analyze", *study, "--jobs", 1)
        export = ("export", "tables", *study, "--out", folder / "out", "--jobs", 1, "--format")
        return [round(cost_of(*export, each).peak_bytes / 1e6) for each in FORMATS]


def main() -> None:
    print_machine()
    print_table(
        "Peak memory of an export",
        ("Sessions", "Words", *(f"{each}, MB" for each in FORMATS)),
        ((n, n * TRIALS * LINES * WORDS_IN_LINE, *peaks_mb(n)) for n in SESSION_COUNTS),
    )


if __name__ == "__main__":
    main()

"""A usual study and one ten times larger, from `relgaze import` to `relgaze report`.

python -m benchmarks.study_scale [--quick] [--participants 30]

The gaze is simulated. Each command runs in a process of its own with `--jobs 1`, and its figures
include start-up. The larger study's recordings take 5 GB in the temporary folder.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command_cost import cost_of
from benchmarks.harness import print_machine, print_table
from benchmarks.simulated_asc import SCREEN_OPTIONS, Written, write_study

N_TRIALS, GROWTH = 50, 10
MOST_TIME_RATIO, MOST_MEMORY_RATIO = 12, 1.5
MEMORY_BOUND = ("import", "analyze")

_BYTES_A_PARTICIPANT = 25e6


def commands(written: Written, quick: bool) -> dict[str, tuple[object, ...]]:
    """Each stage's arguments, in the order in which they run."""
    study, one_job = written.recordings.with_name("study"), ("--jobs", 1)
    folds, reported = (("--folds", 2), ("--model", "lda")) if quick else ((), ())
    return {
        "import": (written.recordings, "--words", written.words, "--study", study, *SCREEN_OPTIONS),
        "analyze": ("--study", study, *one_job),
        "train": (study, "--out", study.with_name("model.json"), *one_job),
        "evaluate": (study, "--model", "lda", "--model", "ensemble", *folds, *one_job),
        "report": ("--study", study, *reported, *one_job),
    }


def rows(usual: Written, larger: Written, quick: bool) -> Iterator[list[str]]:
    """The two sizes take turns, so that a slow spell strikes both alike."""
    plans = [commands(written, quick) for written in (usual, larger)]
    for stage in plans[0]:
        small, big = (cost_of(stage, *plan[stage]) for plan in plans)
        time, memory = big.cpu_s / small.cpu_s, big.peak_bytes / small.peak_bytes
        yield [
            f"`{stage}`",
            f"{small.cpu_s:.1f}, {big.cpu_s:.1f}",
            _judged(time, MOST_TIME_RATIO),
            f"{small.elapsed_s:.0f}, {big.elapsed_s:.0f}",
            f"{small.peak_bytes / 1e6:.0f}, {big.peak_bytes / 1e6:.0f}",
            _judged(memory, MOST_MEMORY_RATIO if stage in MEMORY_BOUND else float("inf")),
        ]


def _judged(ratio: float, most: float) -> str:
    return f"{ratio:.2f}" + f" (over {most})" * (ratio > most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=30, help="In the smaller study.")
    parser.add_argument(
        "--quick", action="store_true", help="Evaluate on two folds, and report on lda alone."
    )
    options = parser.parse_args()
    sizes = options.participants, GROWTH * options.participants
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < (needed := sum(sizes) * _BYTES_A_PARTICIPANT):
            raise SystemExit(f"This needs {needed / 1e9:.1f} GB free in {folder}. Set TMPDIR.")
        usual, larger = (write_study(Path(folder, str(size)), size, N_TRIALS) for size in sizes)
        print_table(
            f"{sizes[0]} and {sizes[1]} simulated participants of {N_TRIALS} trials: "
            f"{usual.n_samples:,} and {larger.n_samples:,} samples",
            ("Stage", "CPU, s", "Ratio", "Elapsed, s", "Peak, MB", "Ratio"),
            rows(usual, larger, options.quick),
        )


if __name__ == "__main__":
    main()

"""Peak memory of `relgaze import` and `relgaze analyze` on one big file.

Each command runs in a process of its own, on invented binocular 1000 Hz gaze in EyeLink's ASC
format, with word boxes. Start-up is the peak of the same command on a file of one short trial.
"""

import tempfile
from pathlib import Path

from benchmarks.command_cost import cost_of
from benchmarks.harness import print_machine, print_table

FIXATION_MS = 250
LINES, WORDS_IN_LINE = 8, 10
TRIAL_MS = FIXATION_MS * LINES * WORDS_IN_LINE
BIG_TRIALS = 100


def write_asc(path: Path, n_trials: int) -> None:
    import numpy as np

    rng = np.random.default_rng(0)
    line, place = np.divmod(np.arange(LINES * WORDS_IN_LINE), WORDS_IN_LINE)
    corners = np.column_stack([100 + 100 * place, 100 + 80 * line])
    centres = np.repeat(corners + np.array([50, 40]), FIXATION_MS, axis=0)
    eyes = [np.column_stack([centres, np.full(TRIAL_MS, 900)])] * 2
    with path.open("w", encoding="ascii") as file:
        file.write("** CONVERTED FROM invented.edf\nMSG\t0 DISPLAY_COORDS 0 0 1279 1023\n")
        for trial in range(n_trials):
            start = 1000 + trial * (TRIAL_MS + 1000)
            file.write(f"MSG\t{start} TRIALID {trial + 1}\n")
            for word, (left, top) in enumerate(corners, start=1):
                box = f"{left} {top} {left + 100} {top + 80}"
                file.write(f"MSG\t{start} !V IAREA RECTANGLE {word} {box} word{trial}x{word}\n")
            file.write(f"START\t{start} \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n")
            file.write("SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n")
            gaze = np.hstack(eyes) + rng.normal(0, 1, (TRIAL_MS, 6))
            rows = np.column_stack([start + np.arange(TRIAL_MS), gaze])
            file.write(
                ("%d" + "\t%.1f" * 6 + "\t.....\n") * TRIAL_MS % tuple(rows.ravel().tolist())
            )
            file.write(f"END\t{start + TRIAL_MS}\nMSG\t{start + TRIAL_MS} TRIAL_RESULT 0\n")


def peaks(n_trials: int) -> tuple[int, int]:
    """In bytes, of importing such a file into a new study, and of analysing it."""
    with tempfile.TemporaryDirectory() as folder:
        write_asc(file := Path(folder, "P0.asc"), n_trials)
        study = ("--study", Path(folder, "study"))
        return (
            cost_of("import", file, *study, "--screen-cm", "38x30", "--distance-cm", 65).peak_bytes,
            cost_of("analyze", *study, "--jobs", 1).peak_bytes,
        )


def main() -> None:
    print_machine()
    start_up, big = peaks(1), peaks(BIG_TRIALS)
    added = (BIG_TRIALS - 1) * TRIAL_MS
    print_table(
        f"One file of {BIG_TRIALS * TRIAL_MS:,} samples",
        ("Command", "Start-up, MB", "Peak, MB", "Bytes a sample above start-up"),
        (
            (command, round(low / 1e6), round(high / 1e6), round((high - low) / added))
            for command, low, high in zip(("import", "analyze"), start_up, big, strict=True)
        ),
    )


if __name__ == "__main__":
    main()

"""Peak memory of `relgaze import` and `relgaze analyze`, for one big file and for many sessions.

Each command runs in a process of its own, on invented binocular 1000 Hz gaze in EyeLink's ASC
format, with word boxes. Start-up is the peak of the same command on a file of one short trial.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import print_machine, print_table

FIXATION_MS = 250
LINES, WORDS_IN_LINE = 8, 10
TRIAL_MS = FIXATION_MS * LINES * WORDS_IN_LINE
BIG_TRIALS = 100
SESSION_TRIALS = 3
SESSION_COUNTS = (4, 40)

# A child's own figure for its peak would include this process's, from before it began.
MEASURED = """
import atexit, pathlib, sys
from relgaze.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text(), file=sys.stderr))
main()
"""


def write_asc(path: Path, n_trials: int, seed: int) -> None:
    import numpy as np

    rng = np.random.default_rng(seed)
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


def peak_bytes(*arguments: object) -> int:
    command = [sys.executable, "-c", MEASURED, *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise SystemExit(ran.stderr)
    return 1024 * int(ran.stderr.partition("VmHWM:")[2].split()[0])


def peaks(folder: Path, n_files: int, n_trials: int) -> tuple[int, int]:
    """Of importing so many files into a new study, and of analysing it."""
    files, study = (folder / f"{name}-{n_files}-{n_trials}" for name in ("files", "study"))
    files.mkdir()
    for number in range(n_files):
        write_asc(files / f"P{number}.asc", n_trials, seed=number)
    return (
        peak_bytes("import", files, "--study", study, "--screen-cm", "38x30", "--distance-cm", 65),
        peak_bytes("analyze", "--study", study, "--jobs", 1),
    )


def main() -> None:
    if not Path("/proc/self/status").exists():
        raise SystemExit("This benchmark reads the peak from /proc, and so needs Linux.")
    print_machine()
    commands = ("import", "analyze")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start_up, big = peaks(folder, 1, 1), peaks(folder, 1, BIG_TRIALS)
        added = (BIG_TRIALS - 1) * TRIAL_MS
        print_table(
            f"One file of {BIG_TRIALS * TRIAL_MS:,} samples",
            ("Command", "Start-up, MB", "Peak, MB", "Bytes a sample above start-up"),
            (
                (command, round(low / 1e6), round(high / 1e6), round((high - low) / added))
                for command, low, high in zip(commands, start_up, big, strict=True)
            ),
        )
        print_table(
            f"Sessions of {SESSION_TRIALS * TRIAL_MS:,} samples",
            ("Sessions", *(f"{command}, MB" for command in commands)),
            (
                (count, *(round(peak / 1e6) for peak in peaks(folder, count, SESSION_TRIALS)))
                for count in SESSION_COUNTS
            ),
        )


if __name__ == "__main__":
    main()

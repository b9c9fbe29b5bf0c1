"""Reading an ASC file beside pymovements: CPU time, and peak memory above start-up.

    python -m benchmarks.asc_speed [--samples N] [--peer-eyes 1 2]

The gaze is invented, at 1000 Hz, with an EyeLink's layout and share of events and messages.
"""

import argparse
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from benchmarks.harness import ROOT, best_seconds, print_machine, print_table
from relgaze.data.readers.eyelink import read_asc

cpu_seconds = partial(best_seconds, clock=process_time)

FIXATION_MS, SACCADE_MS, FIXATIONS_A_TRIAL = 220, 30, 40
TRIAL_MS = (FIXATION_MS + SACCADE_MS) * FIXATIONS_A_TRIAL
# In a process of its own. Unlike getrusage, Linux's VmHWM does not inherit the parent's peak.
MEASURE_MEMORY = """
import re, sys
from pathlib import Path
from relgaze.data.readers.eyelink import read_asc
def kilobytes(name):
    return int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text("ascii"))[1])
before = kilobytes("VmRSS")
read_asc(sys.argv[1])
print(1024 * (kilobytes("VmHWM") - before))
"""


def invented_lines(n_trials: int, n_eyes: int) -> Iterator[str]:
    random = np.random.default_rng(0)
    eyes, names = "LR"[:n_eyes], "\t".join(["LEFT", "RIGHT"][:n_eyes])
    centres = random.uniform(50, [1870, 1030, 1500], (FIXATIONS_A_TRIAL, 3))
    values = np.tile(centres.repeat(FIXATION_MS + SACCADE_MS, axis=0), n_eyes)
    values += random.normal(0, 2, values.shape)
    flags = "." * (1 + 2 * n_eyes)
    rows = ["".join(f"\t{value:7.1f}" for value in row) + f"\t{flags}\n" for row in values]
    yield "** DATE: Mon Mar  2 10:00:00 2026\n** VERSION: EYELINK II 1\n"
    yield "** EYELINK II CL v5.50 Jun 16 2022\n**\nMSG\t1000 DISPLAY_COORDS 0 0 1919 1079\n"
    for trial in range(n_trials):
        start = 1_000_000 + trial * (TRIAL_MS + 1000)
        yield f"MSG\t{start} TRIALID {trial}\nMSG\t{start} RECCFG CR 1000 2 1 {eyes}\n"
        yield f"MSG\t{start} GAZE_COORDS 0.00 0.00 1919.00 1079.00\n"
        yield f"START\t{start} \t{names}\tSAMPLES\tEVENTS\nPRESCALER\t1\nPUPIL\tAREA\n"
        for kind in "EVENTS", "SAMPLES":
            yield f"{kind}\tGAZE\t{names}\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
        time = start
        for x, y, pupil in centres:
            point = f"{x:7.1f}\t{y:7.1f}"
            for kind, duration, facts in [
                ("FIX", FIXATION_MS, f"{point}\t{pupil:7.0f}"),
                ("SACC", SACCADE_MS, f"{point}\t{point}\t   2.50\t    180"),
            ]:
                first, time = time, time + duration
                yield from (f"S{kind} {eye}  {first}\n" for eye in eyes)
                yield "".join(f"{at}{rows[at - start]}" for at in range(first, time))
                for eye in eyes:
                    yield f"E{kind} {eye}  {first}\t{time - 1}\t{duration}\t{facts}\n"
        yield f"END\t{time} \tSAMPLES\tEVENTS\tRES\t  45.00\t  45.00\n"
        yield f"MSG\t{time} !V TRIAL_VAR item {trial}\nMSG\t{time} TRIAL_RESULT 0\n"


def seconds_beside_pymovements(path: Path) -> tuple[float, float]:
    """Our time and theirs. It fails unless both read the same positions."""
    import pymovements

    theirs = []
    (ours_s,) = cpu_seconds(lambda: read_asc(path), repeats=2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (theirs_s,) = cpu_seconds(lambda: theirs.append(pymovements.gaze.from_asc(path)), repeats=1)
    ours_s = min(ours_s, *cpu_seconds(lambda: read_asc(path), repeats=2))
    ours = read_asc(path).samples.filter(regex="_[xy]$")
    pixels = np.array(theirs[0].samples["pixel"].explode()).reshape(len(ours), -1)
    np.testing.assert_array_equal(ours, pixels)
    return ours_s, theirs_s


def measure(path: Path, n_trials: int, n_eyes: int, with_peer: bool) -> list[object]:
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(invented_lines(n_trials, n_eyes))
    n_samples = n_trials * TRIAL_MS
    if with_peer:
        ours_s, theirs_s = seconds_beside_pymovements(path)
        peer = [f"{theirs_s:.1f}", f"{theirs_s / ours_s:.0f}"]
    else:
        (ours_s,) = cpu_seconds(lambda: read_asc(path), repeats=3)
        peer = ["not run", ""]
    memory = "not measured"
    if sys.platform == "linux":
        peak = subprocess.check_output([sys.executable, "-c", MEASURE_MEMORY, path], cwd=ROOT)
        memory = f"{int(peak) / n_samples:.0f}"
    return [n_eyes, f"{n_samples:,}", f"{ours_s:.3f}", *peer, memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2_000_000)
    parser.add_argument(
        "--peer-eyes",
        type=int,
        choices=[1, 2],
        nargs="*",
        default=[1],
        help="the files that pymovements reads too, at 20 s or more each",
    )
    options = parser.parse_args()
    n_trials = max(options.samples // TRIAL_MS, 1)
    print_machine()
    with TemporaryDirectory() as folder:
        print_table(
            "Reading ASC",
            ["Eyes", "Samples", "relgaze (s)", "pymovements (s)", "Ratio", "Peak bytes a sample"],
            (
                measure(Path(folder) / "invented.asc", n_trials, eyes, eyes in options.peer_eyes)
                for eyes in (1, 2)
            ),
        )


if __name__ == "__main__":
    main()

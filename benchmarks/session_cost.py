"""What it costs to have many short sessions, as online studies do.

The same invented trials are analysed as one session and as many, each with its own recording, and
then loaded for a model once they are up to date. Times are CPU time within this process, so that
start-up does not hide the difference.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import print_machine, print_table
from relgaze.errors import InputWarning
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.sources import load_source
from tests.invented_readings import add_session, reading

TRIALS = 300
SESSIONS = 100
REPEATS = 3


def costs(n_sessions: int, n_trials: int = TRIALS) -> tuple[float, float]:
    """Return the seconds that a new study takes to analyse, and then to load."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder)
        trials = [str(number) for number in range(n_trials // n_sessions)]
        for seed in range(n_sessions):
            add_session(study, f"P{seed:03}", reading(seed, trials), source="imported")

        def analyze() -> None:
            with analyzed(study, n_jobs=1):
                pass

        return _seconds(analyze), _seconds(lambda: load_source(study, n_jobs=1))


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    warnings.simplefilter("ignore", InputWarning)
    costs(2, 4)  # The first use of each library has a cost of its own.
    runs = [(costs(1), costs(SESSIONS)) for _ in range(REPEATS)]
    rows = []
    for at, work in enumerate(("Analysing", "Loading, up to date")):
        one, many = (min(run[way][at] for run in runs) for way in (0, 1))
        rows.append((work, f"{one:.2f}", f"{many:.2f}", f"{many / one:.1f}"))
    print_machine()
    header = "", "In 1 session", f"In {SESSIONS} sessions", "Ratio"
    print_table(f"{TRIALS} short trials, the least CPU seconds of {REPEATS} runs", header, rows)


if __name__ == "__main__":
    main()

"""How often unusual trials are found: faults planted in simulated studies, and sound trials.

Each study goes through the store and the whole analysis. The participants' names are the seeds,
and the constants were chosen on others.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.harness import print_machine, print_table
from benchmarks.planted_faults import (
    LOSSES,
    PRESSES,
    SHIFTS,
    Fault,
    complete_trials,
    find_planted,
    simulate,
)
from relgaze.data.recording import Recording
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.reporting.unusual import described_session, rank_trials

TASKS = ("question",)
PARTICIPANTS, TRIALS = 8, 30
FAULTS = [*SHIFTS, *PRESSES, *LOSSES]
CLEAN, RARE, MIXED = "No faults", "5%, mixed", "20%, mixed"
ALIKE, SESSIONS = "30%, one kind", "Whole sessions"
DESIGNS = (CLEAN, RARE, MIXED, ALIKE, SESSIONS)

Planted = dict[tuple[str, str], Fault]


def designs(
    recordings: Mapping[str, Recording], rng: np.random.Generator
) -> Iterator[tuple[str, Planted]]:
    keys = [(name, trial) for name, each in recordings.items() for trial in complete_trials(each)]

    def scattered(share: float, faults: Sequence[Fault]) -> Planted:
        drawn = rng.permutation(len(keys))[: round(share * len(keys))]
        return {keys[at]: fault for at, fault in zip(drawn, cycle(faults))}

    yield CLEAN, {}
    yield RARE, scattered(0.055, FAULTS)
    yield MIXED, scattered(0.217, FAULTS)
    for faults in (SHIFTS, PRESSES, LOSSES):
        yield ALIKE, scattered(0.3, faults)
    spoiled = dict(zip(recordings, (SHIFTS[2], PRESSES[1], LOSSES[1]), strict=False))
    yield SESSIONS, {key: spoiled[key[0]] for key in keys if key[0] in spoiled}


def counts(marks: pd.Series) -> str:
    return f"{marks.sum()}/{len(marks)}" if len(marks) else ""


def print_rates(found: pd.DataFrame) -> None:
    def row(name: str, trials: pd.DataFrame) -> list[str]:
        flagged = [counts(trials.loc[trials["design"] == each, "flagged"]) for each in DESIGNS]
        told = trials.loc[trials["flagged"] & (trials["fault"] != ""), "is_told"]
        return [name, *flagged, f"{trials['flagged'].mean():.1%}", counts(told)]

    rows = [row(fault.name, found[found["fault"] == fault.name]) for fault in FAULTS]
    rows.append(row("All faults", found[found["fault"] != ""]))
    rows.append(row("Sound trials (false alarms)", found[found["fault"] == ""]))
    print_table("Trials flagged, simulated", ("Planted", *DESIGNS, "All", "Right reason"), rows)


def print_times(study: Path) -> None:
    """Of describing sessions and ranking them, for copies of one study's."""
    rows = []
    with analyzed(study, n_jobs=1) as analysis:
        began = process_time()
        described = pd.concat(map(described_session, analysis.sessions), ignore_index=True)
        each_s = (process_time() - began) / len(described)
    for n_trials in (1500, 5000, 15000):
        copies = described.sample(n_trials, replace=True, random_state=0, ignore_index=True)
        copies["participant"] = np.arange(n_trials) // TRIALS
        began = process_time()
        rank_trials(copies)
        rows.append((f"{n_trials:,}", f"{process_time() - began:.2f}"))
    print_table(f"Describing takes {1000 * each_s:.1f} ms a trial", ("Trials", "Ranking, s"), rows)


def main() -> None:
    print_machine()
    rng = np.random.default_rng(2024)
    tables = []
    with tempfile.TemporaryDirectory() as name:
        for task in TASKS:
            people = {f"{task}-reader-{number}": task for number in range(PARTICIPANTS)}
            recordings = simulate(Path(name, task), people, TRIALS)
            for number, (design, faults) in enumerate(designs(recordings, rng)):
                study = Path(name, f"{task}-{number}")
                tables.append(find_planted(study, recordings, faults, rng).assign(design=design))
        print_rates(pd.concat(tables))
        print_times(Path(name, f"{TASKS[0]}-2"))


if __name__ == "__main__":
    main()

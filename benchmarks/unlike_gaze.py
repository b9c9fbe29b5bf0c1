"""How often `predict` calls gaze unlike the PASCAL table's, when it is and when it is not.

Run: python -m benchmarks.unlike_gaze [STUDY...]

A study, such as the demo's, gets a row of its own.
"""

import subprocess
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.adaptation import slowed
from benchmarks.corpora import grel
from benchmarks.harness import pascal_batch, print_table, shared_data
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.gaze_profile import GazeProfile, departures, gaze_profile
from relgaze.workflows.sources import load_source

RUNS = {"Whole sessions": None, "Runs of 5 trials": 5, "Single trials": 1}
FACTORS = (1, 1.6, 2.5, 1000, 0.001)


def alarms(profile: GazeProfile, batch: SequenceBatch, run: int | None) -> tuple[int, int]:
    """How many runs of one reader's consecutive trials raise the warning, of how many."""
    readers = batch.index["participant"]
    places = pd.Series(batch.trial_numbers).groupby(readers).rank("dense").astype(int) - 1
    names = readers + "/" + (places // run if run else places * 0).astype(str)
    apart = replace(batch, index=batch.index.assign(participant=names))
    return len({each.participant for each in departures(profile, apart)}), names.nunique()


def row(name: str, cases: list[tuple[GazeProfile, SequenceBatch]]) -> list[str]:
    counts = [np.sum([alarms(*case, run) for case in cases], axis=0) for run in RUNS.values()]
    return [name, *(f"{raised} of {total}" for raised, total in counts)]


def passages(name: str, study: Path) -> SequenceBatch:
    data = shared_data() / name
    command = [sys.executable, "-m", "relgaze", "import", data / "fixations.csv", "--study", study]
    command += ["--words", data / "words.csv", "--participant", name]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return load_source(study, n_jobs=1).batch


def rows(folder: Path, studies: list[str]) -> Iterator[list[str]]:
    pascal = pascal_batch()
    readers = pascal.index["participant"]
    masks = [readers.eq(reader).to_numpy() for reader in readers.unique()]
    held_out = [(gaze_profile(pascal.take(~mask)), pascal.take(mask)) for mask in masks]
    for factor in FACTORS:
        yield row(
            "Held-out PASCAL readers" if factor == 1 else f"Simulated: their durations × {factor}",
            [(profile, slowed(own, np.full(len(own), factor))) for profile, own in held_out],
        )
    profile = gaze_profile(pascal)
    for name in "carr", "onestop":
        yield row(f"Passages, {name}", [(profile, passages(name, folder / name))])
    yield row("g-REL", [(profile, grel(folder).batch)])
    for study in studies:
        yield row(Path(study).name, [(profile, load_source(study, n_jobs=1).batch)])


def main(studies: list[str]) -> None:
    warnings.simplefilter("ignore", InputWarning)
    with TemporaryDirectory() as folder:
        print_table("Warnings of unlike gaze", ["Gaze", *RUNS], rows(Path(folder), studies))


if __name__ == "__main__":
    main(sys.argv[1:])

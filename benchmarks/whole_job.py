"""From ASC files to word measures, beside pymovements doing the same.

    python -m benchmarks.whole_job [--files N] [--trials N]

The gaze is simulated, at 1000 Hz. Each side reads the files, detects fixations, puts them on words
and measures the words. pymovements uses I-VT, its fastest detector. relgaze uses its defaults, so
it also corrects drift. `relgaze.read` makes every other table of a study too, and the commands also
store the samples and write the tables.
"""

import argparse
import os
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import pandas as pd

from benchmarks.harness import print_machine, print_table
from benchmarks.simulated_asc import SCREEN_OPTIONS, Written, write_study
from relgaze import read
from relgaze.analysis.fixations import find_fixations
from relgaze.analysis.measures import word_measures
from relgaze.analysis.words import assign_words
from relgaze.data.readers import read_recordings
from relgaze.data.readers.plain import read_words
from relgaze.data.screen import Screen

KEYS = ["participant", "trial", "word"]


def by_functions(study: Written) -> pd.Series:
    """Each word's total reading time in milliseconds, which the other routes return too."""
    screen = Screen(size_px=(1280, 1024), size_cm=(38, 30), distance_cm=65)
    words, tables = read_words(study.words), {}
    for path in sorted(study.recordings.iterdir()):
        (recording,) = read_recordings(path)
        fixations = assign_words(find_fixations(recording, screen), words)
        tables[path.stem] = word_measures(fixations, words)
    return pd.concat(tables, names=["participant"]).reset_index().set_index(KEYS)["total_time_ms"]


def by_read(study: Written) -> pd.Series:
    tables = read(study.recordings, words=study.words, screen_cm=(38, 30), distance_cm=65)
    return tables.words.set_index(KEYS)["total_time_ms"]


def by_commands(study: Written) -> pd.Series:
    folder = study.words.with_name("study")
    for command in (
        ["import", study.recordings, "--words", study.words, *SCREEN_OPTIONS],
        ["analyze", "--jobs", 1],
    ):
        arguments = [sys.executable, "-m", "relgaze", *command, "--study", folder]
        subprocess.run(list(map(str, arguments)), check=True, capture_output=True)
    words = pd.read_csv(folder / "results" / "words.csv", dtype={"trial": str})
    return words.set_index(KEYS)["total_time_ms"]


def by_pymovements(study: Written) -> pd.Series:
    import polars as pl
    import pymovements as pm
    from pymovements.measure.reading import compute_reading_measures

    words = pl.read_csv(study.words, schema_overrides={"trial": pl.String})
    words = words.select("trial", "left", "top", "right", "bottom", word_idx="word", word="text")
    corners = {"start_x": "left", "start_y": "top", "end_x": "right", "end_y": "bottom"}
    columns = {f"{name}_column": column for name, column in corners.items()}
    stimulus = pm.stimulus.TextStimulus(words, aoi_column="word", trial_column="trial", **columns)
    tables = {}
    for path in sorted(study.recordings.iterdir()):
        gaze = pm.gaze.from_asc(
            path,
            patterns=[r"TRIALID (?P<trial>\S+)"],
            trial_columns="trial",
            experiment=pm.Experiment(1280, 1024, 38, 30, 65, "upper left", 1000),
        )
        gaze.pix2deg()
        gaze.pos2vel("smooth")
        gaze.detect("ivt", velocity_threshold=30, minimum_duration=60)
        gaze.compute_event_properties(("location", {"position_column": "pixel"}))
        gaze.events.map_to_aois(stimulus, verbose=False)
        measures = compute_reading_measures(gaze.events.frame, words, group_columns=["trial"])
        tables[path.stem] = measures.select("trial", "TFT", word="word_index").to_pandas()
    return pd.concat(tables, names=["participant"]).reset_index().set_index(KEYS)["TFT"]


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return process_time() + sum(os.times()[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30)
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    print_machine()
    # Loading a library is left out, except for the commands.
    import_module("pymovements")
    jobs = {
        "pymovements": by_pymovements,
        "relgaze's functions": by_functions,
        "`relgaze.read`": by_read,
        "`import` and `analyze`": by_commands,
    }
    totals, seconds = {}, {}
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        study = write_study(Path(folder), options.files, options.trials)
        for name, job in jobs.items():
            began = cpu_seconds()
            totals[name] = job(study).astype(float)
            seconds[name] = cpu_seconds() - began
    likeness = pd.DataFrame(totals).fillna(0).corr()["pymovements"]
    print_table(
        f"{options.files} files with {study.n_samples:,} samples, to word measures",
        ["Route", "CPU, s", "Ratio", "Correlation of total times with pymovements'"],
        (
            [name, f"{own:.1f}", f"{seconds['pymovements'] / own:.1f}", f"{likeness[name]:.3f}"]
            for name, own in seconds.items()
        ),
    )


if __name__ == "__main__":
    main()

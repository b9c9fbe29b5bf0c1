"""A small invented stand-in for each file and study that the manual's examples name."""

import math
import shutil

import numpy as np
import pandas as pd
import yaml

from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.session import run_session
from tests.invented import invented_visits, write_pascal
from tests.invented_readings import reading
from tests.lab import make_study

CACHE = "cache"
_TRIALS = tuple("123456")


def write_files(folder):
    (folder / CACHE).mkdir()
    write_pascal(invented_visits(3, 3), folder / CACHE / "openml-1044.arff")
    write_pascal(invented_visits(2, 2, seed=1), folder / "new.dat")
    _write_recordings(folder)
    _write_ratings(folder)
    _record(folder / "my-study", "P01", "P02")
    shutil.copytree(folder / "my-study", folder / "new-study")
    # The sessions that the examples record may be shorter still.
    _limit_trials(folder / "my-study", 1)


def _record(study, *participants):
    make_study(study, trials=7, labels="CRRII")
    for participant in participants:
        run_session(study, participant, tracker="simulated", headless=True, speed=math.inf)
    with analyzed(study):
        pass


def _limit_trials(study, trials):
    config = yaml.safe_load((study / "config.yaml").read_text(encoding="utf-8"))
    for task in config["tasks"].values():
        task["trials"] = trials
    (study / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _write_recordings(folder):
    recording = reading(trials=_TRIALS)
    samples, words = recording.samples, recording.words
    trials = pd.DataFrame({"trial": _TRIALS, "participant": list("AAABBB"), "item": list("abcabc")})
    fixations = words[["trial"]].assign(
        start_ms=300 * words.index,
        end_ms=300 * words.index + 250,
        x=words["left"] + 75,
        y=words["top"] + 50,
    )
    tables = {
        "samples.csv": samples,
        "export.tsv": samples,
        "words.csv": words,
        "trials.csv": trials,
        "fixations.csv": fixations,
        "fixation_report.xls": _report(
            fixations, "CURRENT_FIX", START="start_ms", X="x", Y="y"
        ).assign(CURRENT_FIX_DURATION=250),
        "ia_report.xls": _report(
            words, "IA", ID="word", LABEL="text", LEFT="left", TOP="top", RIGHT="right"
        ).assign(IA_BOTTOM=words["bottom"]),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, sep="," if name.endswith(".csv") else "\t", index=False)
    (folder / "recordings").mkdir()
    asc = "\n".join(_asc_lines(reading())) + "\n"
    for name in "p01.asc", "recordings/p01.asc":
        (folder / name).write_text(asc, encoding="ascii")


def _report(table, prefix, **columns):
    """Under Data Viewer's headings."""
    named = {f"{prefix}_{heading}": table[column] for heading, column in columns.items()}
    return pd.DataFrame({"RECORDING_SESSION_LABEL": "p01", "TRIAL_INDEX": table["trial"], **named})


def _asc_lines(recording):
    yield from ("** CONVERTED FROM p01.edf", "MSG\t0 DISPLAY_COORDS 0 0 1919 1079")
    for trial, samples in recording.samples.groupby("trial", observed=True):
        times = (samples["time_ms"] + 1000 * int(trial)).astype(int)
        yield f"MSG\t{times.iloc[0]} TRIALID {trial}"
        for box in recording.words.query("trial == @trial").itertuples():
            edges = " ".join(f"{edge:.0f}" for edge in (box.left, box.top, box.right, box.bottom))
            yield f"MSG\t{times.iloc[0]} !V IAREA RECTANGLE {box.word} {edges} {box.text}"
        yield f"START\t{times.iloc[0]}\tLEFT\tSAMPLES\tEVENTS"
        yield "SAMPLES\tGAZE\tLEFT\tRATE\t250.00\tTRACKING\tCR\tFILTER\t2"
        for time, gaze in zip(times, samples.itertuples(), strict=True):
            yield f"{time}\t{gaze.x}\t{gaze.y}\t{gaze.pupil}\t..."
        yield f"EFIX L\t{times.iloc[-30]}\t{times.iloc[-1]}\t120\t{gaze.x}\t{gaze.y}\t1000"
        yield f"END\t{times.iloc[-1] + 4}\tSAMPLES\tEVENTS\tRES\t40.00\t40.00"


def _write_ratings(folder):
    users, items = np.divmod(np.arange(48), 6)
    ratings = {"user": users, "item": items + 1, "rating": 1 + (users + items) % 5}
    pd.DataFrame(ratings).to_csv(folder / "ratings.csv", index=False)

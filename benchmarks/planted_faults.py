"""Simulated sessions, and faults planted in their samples and trials before any analysis."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import Layout, layouts_by_trial
from relgaze.data.recording import Recording
from relgaze.data.store import Store
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.config import load_config
from relgaze.workflows.init import init_study
from relgaze.workflows.reporting.unusual import unusual_trials
from relgaze.workflows.session import run_session

X, Y = ["left_x", "right_x"], ["left_y", "right_y"]


@dataclass
class Trial:
    """What a fault changes: the trial's samples, and the cells of its row."""

    samples: pd.DataFrame
    cells: dict[str, Any]
    layout: Layout


@dataclass(frozen=True)
class Fault:
    """`told_by` is a pattern that the first sentence of a right explanation matches."""

    name: str
    spoil: Callable[[Trial, np.random.Generator], None]
    told_by: str


def _shift_down(lines: float, trial: Trial, rng: np.random.Generator) -> None:
    trial.samples[Y] += rng.choice([-1, 1]) * lines * trial.layout.spacing


def _shift_across(letters: float, trial: Trial, rng: np.random.Generator) -> None:
    trial.samples[X] += rng.choice([-1, 1]) * letters * trial.layout.letter_width


def _press_mindlessly(
    after_ms: float, is_quick: bool, trial: Trial, rng: np.random.Generator
) -> None:
    """Reading is cut short, and any line is chosen."""
    cells = trial.cells
    cells["end_ms"] = min(cells["end_ms"], cells["start_ms"] + after_ms * rng.uniform(0.8, 1.2))
    n_choices = len(cells["response"].split())
    cells["response"] = " ".join(map(str, rng.choice(trial.layout.line_numbers, n_choices, False)))
    if is_quick:
        cells["response_ms"] = round(rng.uniform(200, 450))
    trial.samples = trial.samples[trial.samples["time_ms"] < cells["end_ms"]]


def _lose(share: float, trial: Trial, rng: np.random.Generator) -> None:
    """In spells of 30 samples, which is 250 ms."""
    spell = np.arange(len(trial.samples)) // 30
    is_lost = rng.permutation(spell[-1] + 1)[spell] < round(share * (spell[-1] + 1))
    trial.samples.loc[is_lost, [*X, *Y, "left_pupil", "right_pupil"]] = np.nan


SHIFTS = [
    *(
        Fault(f"Shift of {n} lines, up or down", partial(_shift_down, n), "(above|below) the")
        for n in (0.3, 0.6, 1.0, 1.5)
    ),
    *(
        Fault(f"Shift of {n} letters, sideways", partial(_shift_across, n), "letters")
        for n in (5, 10)
    ),
]
PRESSES = [
    Fault(
        f"Any key after {ms / 1000:g} s, {'quickly' if is_quick else 'at the usual pace'}",
        partial(_press_mindlessly, ms, is_quick),
        r"took|\d fixation|looked at",
    )
    for ms, is_quick in ((500, True), (1000, True), (2000, True), (1000, False))
]
LOSSES = [Fault(f"Loss of {n:.0%}", partial(_lose, n), "are lost") for n in (0.2, 0.35, 0.6)]


def simulate(study: Path, tasks: Mapping[str, str], n_trials: int) -> dict[str, Recording]:
    """A session for each participant, of their task. A participant's name is their seed."""
    init_study(study)
    config = load_config(study)
    shorter = {
        task: getattr(config.tasks, task).model_copy(update={"trials": n_trials})
        for task in tasks.values()
    }
    config = config.model_copy(update={"tasks": config.tasks.model_copy(update=shorter)})
    for name, task in tasks.items():
        run_session(
            study, name, task, tracker="simulated", headless=True, speed=math.inf, config=config
        )
    store = Store(study)
    return {session.participant: session.read(store.files) for session in store.sessions()}


def complete_trials(recording: Recording) -> list[str]:
    return list(recording.trials.loc[recording.trials["status"] == "complete", "trial"])


def plant(recording: Recording, faults: Mapping[str, Fault], rng: np.random.Generator) -> Recording:
    """The recording with a fault in each of these trials."""
    layouts, samples = layouts_by_trial(recording.words), recording.samples
    rows = {row["trial"]: row for row in recording.trials.to_dict("records")}
    pieces = [samples[~samples["trial"].isin(list(faults))]]
    for trial, fault in faults.items():
        own = Trial(samples[samples["trial"] == trial].copy(), rows[trial], layouts[trial])
        fault.spoil(own, rng)
        pieces.append(own.samples)
    return replace(
        recording,
        samples=pd.concat(pieces).sort_index().reset_index(drop=True),
        trials=pd.DataFrame(rows.values()).astype(recording.trials.dtypes),
    )


def find_planted(
    study: Path,
    recordings: Mapping[str, Recording],
    faults: Mapping[tuple[str, str], Fault],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """`unusual_trials` of a new study with these faults, by participant and trial.

    It gains `fault`, which is empty for a sound trial, and whether that `is_told` first.
    """
    store = Store(study, create=True)
    for name, recording in recordings.items():
        own = {trial: fault for (who, trial), fault in faults.items() if who == name}
        part = store.files.write(plant(recording, own, rng))
        with store.writing() as writer:
            session = writer.begin(name, source="simulated", task="question")
            writer.append(session, part)
            writer.set_status(session, "complete")
    with analyzed(study, n_jobs=1) as analysis:
        found = unusual_trials(analysis)
    planted = [faults.get(key) for key in zip(found["participant"], found["trial"], strict=True)]
    return found.assign(
        fault=[fault.name if fault else "" for fault in planted],
        is_told=[
            bool(fault and re.search(fault.told_by, words.split(". ")[0]))
            for fault, words in zip(planted, found["oddities"], strict=True)
        ],
    )

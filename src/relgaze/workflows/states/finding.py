"""Finding the states of a SOURCE, and saving them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze import __version__
from relgaze.data.csv_output import write_csv
from relgaze.data.files import make_folder, replacing, replacing_together, text_name
from relgaze.errors import InputError
from relgaze.jobs import Progress, no_progress
from relgaze.models.states.emissions import DIRECTIONS, directions
from relgaze.models.states.fitting import DEFAULT_NUMBERS, MOST_STATES, StateFit, fit_states
from relgaze.models.states.selection import LEAST_GAIN, close_rivals
from relgaze.models.states.tables import TABLES, state_tables
from relgaze.report.states import write_states_page
from relgaze.report.trials import records
from relgaze.workflows.outputs import check_output
from relgaze.workflows.sources import batch_digest, locate_source
from relgaze.workflows.states.gaze import Gaze, study_gaze, table_gaze

PAGE, RECORD = "states.html", "states.json"
# Not fixations.csv or trials.csv, which would replace the analysis's under `--out results`.
_FILES = {"fixations": "fixation_states", "trials": "trial_states"}


@dataclass(frozen=True, eq=False)
class States:
    """What was found, and the folder that it was saved in.

    Attributes:
        tables: those of `state_tables`, and `fixations`.
        summary: what states.json holds.
    """

    fit: StateFit
    tables: Mapping[str, pd.DataFrame]
    summary: Mapping[str, Any]
    folder: Path


def parse_numbers(text: str) -> range:
    """The numbers of states that "3" or "2-5" stands for."""
    if match := re.fullmatch(r"\s*(\d{1,6})\s*(?:(?:-|–|:|\.\.)\s*(\d{1,6})\s*)?", text):
        least, most = int(match[1]), int(match[2] or match[1])
        if 1 <= least <= most <= MOST_STATES:
            return range(least, most + 1)
    raise InputError(
        f"--states is {text!r}. Give a number from 1 to {MOST_STATES}, such as 3, or a rising "
        "range of them, such as 2-5."
    )


def find_states(
    source: str | Path,
    out: Path | None = None,
    *,
    task: str | None = None,
    condition: str | None = None,
    numbers: Sequence[int] = DEFAULT_NUMBERS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> States:
    """Do what `relgaze states` does.

    Args:
        out: by default results/states in a study, with the task's name added if one is given,
            and states in the current folder for a table.
        condition: a column of a study's trials, or "none". By default `condition`, else `label`.
        numbers: of states to choose among, ascending.
    """
    path = locate_source(source, task)
    if path.is_dir():
        name, gaze = text_name(path.resolve()), study_gaze(path, task, condition, n_jobs, progress)
        folder = out or path / "results" / re.sub(r"\W", "-", f"states {task or ''}".strip())
    else:
        name, gaze = text_name(Path(source)), table_gaze(path, condition)
        folder = out or Path("states")
    files = {table: folder / f"{_FILES.get(table, table)}.csv" for table in (*TABLES, "fixations")}
    make_folder(folder)
    for file in (*files.values(), folder / PAGE, folder / RECORD):
        check_output(file, source=path)

    with progress("Fitting states") as on_progress:
        try:
            fit = fit_states(
                gaze.trials(), numbers, seed=seed, n_jobs=n_jobs, on_progress=on_progress
            )
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
    tables = state_tables(fit)
    tables["fixations"] = _fixation_states(gaze, fit, tables["states"]["name"])
    summary = _summary(name, gaze, fit, tables, seed)
    with progress("Writing"), replacing_together(folder / RECORD):
        for table, file in files.items():
            write_csv(tables[table], file)
        write_states_page(folder / PAGE, summary, tables, gaze.words)
        with replacing(folder / RECORD) as draft:
            draft.write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n", "utf-8")
    return States(fit, tables, summary, folder)


def _fixation_states(gaze: Gaze, fit: StateFit, names: pd.Series) -> pd.DataFrame:
    """Every fixation, with its likeliest state unless it was off the text."""
    likeliest = fit.posteriors.argmax(axis=1)
    found = pd.DataFrame(
        {
            "direction": pd.Series(directions(fit.trials)).map(dict(enumerate(DIRECTIONS))),
            "state": pd.array(likeliest + 1, dtype="Int64"),
            "name": names.to_numpy()[likeliest],
            **{f"p_{state}": p for state, p in enumerate(fit.posteriors.T, start=1)},
        }
    ).set_axis(gaze.fixations.index[gaze.fixations["on_text"]])
    return gaze.fixations.drop(columns=["on_text", "forward", "lines_down"]).join(found)


def _summary(
    name: str, gaze: Gaze, fit: StateFit, tables: Mapping[str, pd.DataFrame], seed: int
) -> dict[str, Any]:
    counts = np.bincount(fit.condition_numbers).tolist()
    return {
        "relgaze_version": __version__,
        "source": name,
        "sha256": batch_digest(fit.trials),
        "seed": seed,
        "real_gaze": gaze.is_real,
        "unit": "visit" if gaze.words is None else "fixation",
        "n_trials": len(fit.trials),
        "n_fixations": len(fit.posteriors),
        "condition": gaze.condition,
        "conditions": dict(zip(fit.conditions, counts, strict=False)),
        "criterion": "conditional" if fit.prediction else "joint",
        "held_out": fit.partition.held_out,
        "n_folds": len(fit.partition.folds),
        "least_gain": LEAST_GAIN,
        "n_states": len(tables["states"]),
        "close_rivals": close_rivals(fit.selection),
        **{
            table: records(tables[table])
            for table in ("states", "states_by_condition", "selection", "transitions")
        },
        "prediction": fit.prediction and fit.prediction.to_dict(),
    }

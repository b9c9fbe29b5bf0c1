"""The page of `relgaze states`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from relgaze.models.states.prediction import MODELS
from relgaze.models.states.state_names import RULES
from relgaze.report.figures import embedded
from relgaze.report.html import script, write_page
from relgaze.report.scanpaths import EDGES, draw_scanpath, text_area
from relgaze.report.states_figures import (
    draw_distributions,
    draw_occupancy,
    draw_selection,
    state_styles,
)
from relgaze.report.trials import TrialView, records

# About 20 kB each. Every fixation's state is in the tables.
MOST_SCANPATHS = 300


class ColouredTrial(NamedTuple):
    """A trial, and the state of each of its fixations on the text."""

    view: TrialView
    states: list[int]


def write_states_page(
    path: Path,
    summary: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    words: pd.DataFrame | None,
) -> None:
    """Replace `path` with the page of states. Without `words` it has no scanpaths."""
    styles, fixations = state_styles(tables["states"]), tables["fixations"]
    selection = draw_selection(tables["selection"], summary["least_gain"], summary["unit"])
    write_page(
        path,
        "states.html",
        summary=summary,
        styles=styles,
        rules=RULES,
        models=MODELS,
        distributions=embedded(
            draw_distributions(fixations, styles), "distributions", "Durations and saccades"
        ),
        occupancy=embedded(
            draw_occupancy(tables["occupancy"], styles), "course", "States over a trial"
        ),
        selection=embedded(
            selection, "number-of-states", "Held-out likelihood by the number of states"
        ),
        script=script("saving.js"),
        transitions=_matrices(tables["transitions"]),
        scanpaths={} if words is None else _scanpaths(tables["trials"], fixations, words),
    )


def _matrices(transitions: pd.DataFrame) -> list[tuple[str | None, dict[str, dict[str, float]]]]:
    """Return transition probabilities by origin and destination: overall, then by condition."""
    matrices: dict[str | None, dict[str, dict[str, float]]] = {}
    for row in records(transitions):
        of_origin = matrices.setdefault(row["condition"], {}).setdefault(row["from"], {})
        of_origin[row["to"]] = row["probability"]
    return list(matrices.items())


def _scanpaths(
    trials: pd.DataFrame, fixations: pd.DataFrame, words: pd.DataFrame
) -> dict[str, list[ColouredTrial]]:
    """Return each participant's trials to draw: if too many, their first in each condition."""
    turns = trials.groupby(["participant", "condition"], dropna=False).cumcount()
    shown = trials.loc[turns.sort_values(kind="stable").index[:MOST_SCANPATHS].sort_values()]
    placed = fixations.dropna(subset=["x", "y", "state"])
    paths, boxes = placed.groupby("participant"), words.dropna(subset=EDGES).groupby("participant")
    return {
        str(name): list(_coloured(own, paths.get_group(name), boxes.get_group(name)))
        for name, own in shown.groupby("participant", sort=False)
        if name in paths.indices and name in boxes.indices
    }


def _coloured(
    trials: pd.DataFrame, fixations: pd.DataFrame, words: pd.DataFrame
) -> Iterator[ColouredTrial]:
    # One area for all of a participant's screens gives them one scale.
    area = text_area(words)
    for row in records(trials):
        own = fixations[fixations["trial"] == row["trial"]]
        path = draw_scanpath(own, area)
        view = TrialView(row, path, records(words[words["trial"] == row["trial"]]))
        yield ColouredTrial(view, own["state"].tolist())

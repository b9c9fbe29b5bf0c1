"""From a SOURCE to the page that explores it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze import __version__
from relgaze.data.files import make_folder
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.jobs import Progress, no_progress
from relgaze.models.exploration import Exploration, explore
from relgaze.models.exploration.features import FEATURE_SETS
from relgaze.models.exploration.projections import Projection
from relgaze.report.explore import write_exploration
from relgaze.workflows.analyzing.results import EXPLORATION
from relgaze.workflows.outputs import check_output
from relgaze.workflows.sources import load_source

PAGE = EXPLORATION


def explore_source(
    source: str | Path,
    *,
    out: Path | None = None,
    task: str | None = None,
    feature_set: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Write the page, and return its path and its figures in a form that JSON can hold.

    `out` is a page or a folder. By default it is a study's results/, or else the current folder.
    """
    if feature_set is not None and feature_set not in FEATURE_SETS:
        raise unknown_choice("set of features", feature_set, FEATURE_SETS)
    page = None if out is None else _page_at(out)
    with _cautions() as cautions:
        loaded = load_source(source, task=task, progress=progress)
    if page is None:
        page = loaded.path / "results" / PAGE if loaded.path.is_dir() else Path(PAGE)
    make_folder(page.parent)
    check_output(page, **loaded.inputs)
    with progress("Exploring") as on_progress:
        try:
            found = explore(loaded.batch, feature_set, seed, on_progress)
        except InputError as error:
            raise InputError(f"{loaded.path}: {error}") from error
    for note in found.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    with progress("Drawing"):
        title = f"{loaded.name} ({task})" if task else loaded.name
        write_exploration(found, page, title, seed, cautions)
    origin = {"relgaze_version": __version__, "source": loaded.name, "sha256": loaded.sha256}
    return {**origin, "page": str(page), "seed": seed, **_figures(found)}


def _page_at(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / PAGE
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the page to {out}. Name a .html file, or a folder.")
    return out


@contextmanager
def _cautions() -> Iterator[list[str]]:
    """Keep the warnings about the input, such as that its gaze is simulated, and pass all on."""
    cautions: list[str] = []
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            yield cautions
    finally:
        for each in caught:
            if issubclass(each.category, InputWarning) and str(each.message) not in cautions:
                cautions.append(str(each.message))
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _figures(found: Exploration) -> dict[str, Any]:
    supervised = found.supervised
    held_out = supervised.held_out if supervised else None
    features = [
        {
            "name": name,
            "transform": None if pd.isna(knee := found.knees[name]) else f"asinh(x / {knee:.6g})",
            "missing_share": float(found.table[name].isna().mean()),
            "separation": float(found.separation[name]) if supervised else None,
            "ard": float(supervised.ard[name]) if supervised else None,
            "importance": held_out.importance.loc[name].to_dict() if held_out else None,
        }
        for name in found.ranking
    ]
    groups = [
        {
            "features": names,
            "importance": held_out.group_importance.iloc[at].to_dict() if held_out else None,
        }
        for at, names in enumerate(found.correlated)
    ]
    return {
        "feature_set": found.feature_set,
        "unit": found.unit,
        "n_rows": len(found.table),
        "n_rows_modelled": len(found.sample),
        "classes": found.counts,
        "features": features,
        "left_out": found.left_out,
        "correlated": groups,
        "components": _axes(found.components, found),
        "discriminants": _axes(supervised.discriminants, found) if supervised else None,
        "held_out": held_out
        and {
            "grouping": held_out.grouping,
            "n_groups": held_out.n_groups,
            "n_folds": held_out.n_folds,
            "n_rows": held_out.n_rows,
            "accuracy": held_out.accuracy.to_dict("index"),
        },
    }


def _axes(projection: Projection, found: Exploration) -> dict[str, Any]:
    return {
        "shares": projection.shares.tolist(),
        "weights": dict(zip(found.table, projection.weights.tolist(), strict=True)),
        "loadings": dict(zip(found.table, projection.loadings.tolist(), strict=True)),
    }

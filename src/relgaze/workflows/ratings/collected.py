"""All of a study's explicit ratings: from the web form, imported tables and tracked sessions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.files import DATABASE
from relgaze.data.store import Session, Store
from relgaze.data.store.copies import note_copy
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.data.wording import tallied
from relgaze.errors import InputError, warn
from relgaze.stimuli.sheets import sheet_path
from relgaze.workflows.config import CONFIG_NAME, load_config
from relgaze.workflows.outputs import check_output
from relgaze.workflows.ratings.titles import study_titles, title_ids, titles_if_any

__all__ = ["export_ratings", "study_ratings", "study_titles"]

_TYPES = {"user": str, "item": str, "liked": float, "source": str, "rating": float}
_NAMES_SHOWN = 3


def study_ratings(study: Path | str) -> pd.DataFrame:
    """Return a study's `user, item, liked, source, rating`, with a row for each user and item.

    `liked` is 0.0 or 1.0, and `rating` is as it was given. `source` is "import", "form" or
    "session". One name is one person: where they rated an item twice, the later of these sources
    wins, and within a source the later rating. `item` is an id of `study_titles`, or else stands
    as it was imported or shown.

    Args:
        study: the study's folder.

    Example:
        >>> list(study_ratings("my-study"))
        ['user', 'item', 'liked', 'source', 'rating']
    """
    study = Path(study)
    titles = titles_if_any(study)
    if not (study / DATABASE).exists():
        return pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)
    store = Store(study)
    imported = store.rating_imports.ratings()
    sources = {
        "import": imported.assign(liked=imported["rating"] >= imported["liked_from"]),
        "form": store.form.ratings().rename(columns={"text": "item"}),
        "session": _session_ratings(store),
    }
    ratings = pd.concat(
        [
            table.assign(source=source, liked=table.get("liked", table["rating"]))[
                list(_TYPES)
            ].astype(_TYPES)
            for source, table in sources.items()
        ],
        ignore_index=True,
    )
    ids = title_ids(ratings["item"], titles)
    if gone := list(ratings["item"][ids.isna() & (ratings["source"] != "import")].unique()):
        warn(
            f"{len(gone):,} rated title(s) are not in the sheet as it is now: {some_of(gone)}. "
            "Their ratings are kept under the text that was shown."
        )
    ratings["item"] = ids.where(ids.notna(), ratings["item"]).astype(str)
    ratings = _without_named(ratings, store)
    _warn_of_shared_names(ratings)
    return ratings.drop_duplicates(["user", "item"], keep="last", ignore_index=True)


def export_ratings(study: Path, out: Path) -> pd.DataFrame:
    """Write the study's ratings as CSV that `read_ratings` reads, and return that table.

    Its `rating` is 1 if liked and otherwise 0, since the sources' own scales differ.
    """
    sheet = sheet_path(study, "titles", load_config(study).tasks)
    inputs = {"study store": study / DATABASE, "settings": study / CONFIG_NAME, "titles": sheet}
    check_output(out, **inputs)
    ratings = study_ratings(study)
    if ratings.empty:
        raise InputError(
            f"{study.absolute()} has no ratings. Collect some with 'relgaze ratings serve', "
            "'relgaze ratings import' or 'relgaze run --task titles'."
        )
    table = ratings.rename(columns={"liked": "rating", "rating": "original_rating"})
    table["text"] = table["item"].map(titles_if_any(study).set_index("item")["text"])
    write_csv(table, out)
    note_copy(study, "ratings export", out, table["user"])
    return table


def some_of(names: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + " and others" * (len(names) > _NAMES_SHOWN)


def _session_ratings(store: Store) -> pd.DataFrame:
    """`user, item, rating` for each title of each complete trial, with its text as the item."""
    rows, sessions = [], _rating_sessions(store.sessions())
    excluded = _excluded_trials(store.study, sessions)
    for session in sessions:
        recording = session.read(store.files, ("trials", "words"))
        trials, words = recording.trials, recording.words
        if not {"sentence", "label"} <= set(words):
            continue
        if "status" in trials:
            others = trials["trial"][
                trials["status"].astype(object).fillna("complete") != "complete"
            ]
            words = words[~words["trial"].isin(others)]
        words = words[~words["trial"].isin(excluded.get(session.id, ()))]
        words = words[words["label"].isin(("I", "R", "C"))].dropna(subset="text")
        titles = words.groupby(["trial", "sentence"], sort=False, observed=True)
        rows += [
            (session.participant, " ".join(title["text"]), float(title["label"].iloc[0] != "I"))
            for _, title in titles
        ]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def _excluded_trials(study: Path, sessions: Sequence[Session]) -> dict[int, set[str]]:
    """By each session's id, and under its own names for them."""
    if not (ids := {session.id for session in sessions if session.trials}):
        return {}
    # Ratings from the form or a table need no analysis, which is slow to import.
    from relgaze.workflows.analyzing import analyzed

    with analyzed(study, n_jobs=1) as analysis:
        excluded = {
            each.session.id: {own for own, name in each.trial_names.items() if name in each.reasons}
            for each in analysis.sessions
            if each.session.id in ids
        }
    if n_trials := sum(map(len, excluded.values())):
        warn(f"Left out the picks of {n_trials:,} excluded trial(s). See results/exclusions.csv.")
    return excluded


def _without_named(ratings: pd.DataFrame, store: Store) -> pd.DataFrame:
    """Less those of the people who are excluded by hand, whatever their source."""
    if not (settings := load_config(store.study).exclusions).by_hand:
        return ratings
    from relgaze.workflows.analyzing.excluding import require_known_names

    require_known_names(store, settings)
    if (is_named := ratings["user"].isin(list(settings.by_hand))).any():
        names = some_of(list(ratings["user"][is_named].unique()))
        warn(f"Left out {is_named.sum():,} rating(s) of people who are excluded by hand: {names}.")
    return ratings[~is_named]


def _rating_sessions(sessions: Sequence[Session]) -> list[Session]:
    """Those of the titles task, but no replay, and pilots only while no real one exists."""
    chosen = [each for each in sessions if each.task == "titles" and each.source != "replay"]
    pilots = Counter(each.source for each in chosen if each.source in PILOT_SOURCES)
    has_real = any(each.source not in ("replay", *PILOT_SOURCES) for each in sessions)
    if pilots and has_real:
        warn(f"Left out the picks of these sessions, since real ones exist: {tallied(pilots)}.")
    elif pilots["simulated"]:
        warn(f"The ratings include the picks of {pilots['simulated']:,} simulated session(s).")
    return [each for each in chosen if not (has_real and each.source in PILOT_SOURCES)]


def _warn_of_shared_names(ratings: pd.DataFrame) -> None:
    users = ratings[["user", "source"]].drop_duplicates()["user"]
    if shared := list(users[users.duplicated()].unique()):
        warn(
            f"{len(shared):,} name(s) have ratings from several sources, and each is taken for "
            f"one person: {some_of(shared)}. For an item rated twice, a session outranks the "
            "form, which outranks an import."
        )

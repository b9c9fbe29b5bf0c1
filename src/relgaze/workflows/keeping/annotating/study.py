"""Annotating a study: matching a table to its sessions, and storing what that changes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from json import dumps
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.analysis.measures.text import describe_text
from relgaze.data.frames import TableOrPath, as_file
from relgaze.data.recording import Recording
from relgaze.data.store import Session, Store
from relgaze.data.store.annotations import (
    ANNOTATIONS,
    ANNOTATIONS_FORMAT,
    ERASED,
    KEYS,
    SENTENCE_COLUMNS,
    as_text,
    rows_in,
    with_annotation,
)
from relgaze.data.store.journal.claims import recover
from relgaze.data.variables import with_typed_variables
from relgaze.data.wording import counted, first_few, listed
from relgaze.errors import InputError, warn
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing.results import distinct_trial_names
from relgaze.workflows.analyzing.trials import screen_items
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.importing.layouts import layouts_of, stating, warn_of_kept_layouts
from relgaze.workflows.keeping.annotating.matching import (
    LINE,
    PLACE,
    SCREEN,
    cells_by_place,
    matches,
)
from relgaze.workflows.keeping.annotating.table import WORD_KEYS, Annotations, read_annotations

_SESSION, _OWN_NAME = " session", " trial"


@dataclass(frozen=True)
class ColumnChanges:
    """What became of one column's cells in the study's `table`, which is "trials" or "words".

    Attributes:
        added: cells that were empty and got a value.
        replaced, erased, unchanged: cells that had one.
        kept: cells that keep their value, because the annotations' cell is empty.
    """

    column: str
    table: str
    added: int = 0
    replaced: int = 0
    erased: int = 0
    unchanged: int = 0
    kept: int = 0


@dataclass(frozen=True)
class Annotated:
    """What a table of annotations matched and changed.

    Attributes:
        keys: the columns that its rows were matched by.
        rows, rows_matched: its rows, and those that are about something in the study.
        matched, in_study: how many of the study's `unit` were matched, and how many there are.
        unit: "trial" or "word".
    """

    keys: list[str]
    rows: int
    rows_matched: int
    unit: str
    matched: int
    in_study: int
    columns: list[ColumnChanges]
    sessions_changed: int


def annotate_study(
    study: Path,
    table: TableOrPath,
    *,
    by: Sequence[str] = (),
    erase: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Annotated:
    """Add or replace columns of a study's trials or words, in all its sessions or in none.

    Args:
        by: the keys. By default, those of the usual ones that the table has.
        erase: an empty cell takes the study's value away. By default, that is kept.
        dry_run: only say what would change.
    """
    store, config = Store(study), load_config(study)
    recover(store)
    if not (sessions := [each for each in store.sessions() if each.trials]):
        raise InputError(f"The study {study} has no trials. Import or record some first.")
    with progress("Reading sessions") as on_progress:
        recordings: list[Recording] = []
        for each in sessions:
            on_progress(len(recordings), len(sessions))
            recordings.append(each.read(store.files, KEYS))
        trials, words = _shown(sessions, recordings, config)
    with config.decoding(), as_file(table, "table") as path:
        known = [name for name in (*trials, *words, *WORD_KEYS) if not name.startswith(" ")]
        annotations = read_annotations(path, by, known, "condition" in trials)
        cells, matched = _cells(annotations, trials, words, erase)
        by_sentence = _is_by_sentence(annotations, cells["words"], words)

    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    changed, pinned = {}, 0
    rows_of = {name: each.groupby(_SESSION).indices for name, each in cells.items()}
    for session, recording in zip(sessions, recordings, strict=True):
        own = {name: cells[name].iloc[rows_of[name].get(session.id, [])] for name in cells}
        annotation = _annotation(session, own, by_sentence)
        annotation, n_pinned = _keeping_layouts(recording, annotation)
        if _count_changes(recording, annotation, own, config, counts):
            changed[session.id], pinned = (session, annotation), pinned + n_pinned
    warn_of_kept_layouts(pinned)
    if not dry_run:
        _store(store, list(changed.values()))
    columns = [ColumnChanges(name, unit, **found) for (name, unit), found in counts.items()]
    return replace(matched, columns=columns, sessions_changed=len(changed))


def _shown(
    sessions: Sequence[Session], recordings: Sequence[Recording], config: Config
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the study's trials and words, with the ids and numbers that the results give them."""
    trials, words, n_screens = [], [], 0
    named = distinct_trial_names(sessions)
    for session, stored, names in zip(sessions, recordings, named, strict=True):
        recording = with_typed_variables(stored, config.exclusions.correct_column)
        own = recording.trials.set_index("trial") if len(recording.trials) else pd.DataFrame()
        own = own.reindex(session.trials).apply(as_text)
        screens = pd.Series(n_screens + np.arange(len(own)), own.index)
        items = pd.Series(screen_items(recording.words), dtype=object).reindex(own.index)
        ids = {
            "participant": session.participant,
            "session": str(session.number),
            "task": session.task,
            "item": own["item"].where(own["item"].notna(), items) if "item" in own else items,
            "trial": pd.Series(names),
        }
        places = {_SESSION: session.id, _OWN_NAME: own.index, SCREEN: screens}
        trials.append(own.assign(**ids, **places))
        n_screens += len(own)
        if len(recording.words):
            text = describe_text(recording.words, config.measures).table
            text = text[text["trial"].isin(own.index)]
            shown = text.drop(columns=list(ids), errors="ignore").astype(object)
            words.append(shown.assign(**{SCREEN: text["trial"].map(screens)}))
    no_words = pd.DataFrame(columns=[*WORD_KEYS, SCREEN])
    return pd.concat(trials, ignore_index=True), pd.concat(words or [no_words], ignore_index=True)


def _cells(
    annotations: Annotations, trials: pd.DataFrame, words: pd.DataFrame, erase: bool
) -> tuple[dict[str, pd.DataFrame], Annotated]:
    """Return the cells that are given to the trials and to the words, and what matched."""
    keys, given = annotations.keys, annotations.given
    of_trials = [name for name in keys if name in trials and name not in WORD_KEYS]
    of_trials = [name for name in of_trials if name not in words or name == "condition"]
    unit = "trial" if len(of_trials) == len(keys) else "word"
    if unit == "trial" and (misplaced := {"region", "sentence"}.intersection(given)):
        raise InputError(
            f"{annotations.table.path} gives {min(misplaced)}, but does not say to which words. "
            "Add a column word, with their numbers, or text."
        )
    for_words = given if unit == "word" else [name for name in given if name == "layout"]
    names = {"trials": [name for name in given if name not in for_words], "words": for_words}
    ids = trials[[*of_trials, _SESSION, _OWN_NAME]].iloc[words[SCREEN].astype(int)]
    tables = {"trials": trials, "words": words.assign(**ids.set_axis(words.index))}
    found = matches(annotations, shown := tables[f"{unit}s"])
    _check_matches(annotations, found, shown, trials, unit)
    cells = {}
    for table, own in names.items():
        pairs = found if table == f"{unit}s" else found[:0]
        if own and table != f"{unit}s":
            pairs = matches(annotations, tables[table])
        values = cells_by_place(annotations, pairs, own, unit)
        places = tables[table].iloc[values.index]
        values = (values.fillna(ERASED) if erase else values).set_axis(places.index)
        places = places[[_SESSION, _OWN_NAME, *KEYS[table][1:]]]
        cells[table] = pd.concat([places.rename(columns={_OWN_NAME: "trial"}), values], axis=1)
    n_rows, n_places = found[LINE].nunique(), found[PLACE].nunique()
    return cells, Annotated(keys, len(annotations.rows), n_rows, unit, n_places, len(shown), [], 0)


def _check_matches(
    annotations: Annotations,
    found: pd.DataFrame,
    shown: pd.DataFrame,
    trials: pd.DataFrame,
    unit: str,
) -> None:
    """Refuse a table that matches nothing. Warn of rows that match nothing, or unlike things."""
    path, keys, rows = annotations.table.path, annotations.keys, annotations.rows
    if shown.empty:
        raise InputError(
            f"{path} is about words, and the study has no word boxes. Import the recordings "
            "again with --words."
        )
    if found.empty:
        had = {key: as_text(shown[key]).dropna().drop_duplicates() for key in keys}
        key = next((key for key in keys if not rows[key].isin(had[key]).any()), keys[-1])
        raise InputError(
            f"No row of {path} matches a {unit} of the study by {listed(keys)}. The first is "
            f"{annotations.describe(rows.index[0])}, and under {key} the study has "
            f"{first_few(list(map(repr, had[key])), 5) or 'nothing'}. Spell the keys as "
            f"results/{unit}s.csv does, or name others with --by."
        )
    if len(unmatched := rows.index.difference(found[LINE])):
        warn(
            f"{path} has {counted(len(unmatched), 'row')} that no {unit} of the study matches: "
            f"{first_few([annotations.describe(line) for line in unmatched[:3]])}"
            f"{', ...' * (len(unmatched) > 3)}. Nothing of those is stored."
        )
    if "word" in keys and "text" not in keys:
        what, values = "words", shown["text"]
        remedy = "a word's number depends on what was shown, and in which order. Add a column text"
    elif "trial" in keys and not {"participant", "item", "text"}.intersection(keys):
        what, values = "items", trials["item"].iloc[shown[SCREEN]]
        remedy = "participants saw the items in different orders. Add a column participant"
    else:
        return
    kinds = pd.Series(values.to_numpy()[found[PLACE]]).groupby(found[LINE].to_numpy()).unique()
    if len(unlike := kinds[kinds.map(len) > 1]):
        warn(
            f"{path} has {counted(len(unlike), 'row')} about several different {what}, such as "
            f"{annotations.describe(unlike.index[0])}: {first_few(list(map(repr, unlike.iloc[0])))}"
            f". If that is not meant, {remedy}."
        )


def _is_by_sentence(annotations: Annotations, cells: pd.DataFrame, words: pd.DataFrame) -> bool:
    """Tell whether the table describes whole sentences, by their numbers or their texts."""
    keys = annotations.keys
    if "word" in keys or "text" not in keys:
        return "sentence" in keys and "word" not in keys
    is_matched = pd.Series(words.index.isin(cells.index), words.index)
    is_whole = is_matched.groupby([words[SCREEN], words["sentence"]]).transform("all")
    return bool(is_whole[is_matched].all() and annotations.rows["text"].str.contains(" ").any())


def _annotation(session: Session, cells: dict[str, pd.DataFrame], by_sentence: bool) -> Recording:
    trials, words = (cells[name].drop(columns=_SESSION) for name in ("trials", "words"))
    if len(trials):
        # With them all, the trials keep their order where the recording lists none.
        trials = (
            trials.set_index("trial").reindex(session.trials).rename_axis("trial").reset_index()
        )
    names = [name for name in words if name not in KEYS["words"]]
    return Recording(
        ANNOTATIONS_FORMAT,
        trials=_as_stored(trials),
        words=_as_stored(words),
        facts={SENTENCE_COLUMNS: dumps(names)} if by_sentence and len(words) else {},
    )


def _as_stored(cells: pd.DataFrame) -> pd.DataFrame:
    types = {name: "int64" if name == "word" else "string" for name in cells}
    return cells.astype(types).reset_index(drop=True) if len(cells) else pd.DataFrame()


def _keeping_layouts(recording: Recording, annotation: Recording) -> tuple[Recording, int]:
    """State the layout of the screens whose labels would suggest another, and count them."""
    if "label" not in (cells := annotation.words):
        return annotation, 0
    unlabelled = replace(annotation, words=cells.drop(columns="label"))
    old, new = (layouts_of(with_annotation(recording, x).words) for x in (unlabelled, annotation))
    kept = old[old != new]
    return replace(annotation, words=stating(cells, kept)), len(kept)


def _count_changes(
    recording: Recording,
    annotation: Recording,
    cells: dict[str, pd.DataFrame],
    config: Config,
    counts: dict[tuple[str, str], Counter[str]],
) -> bool:
    """Add to the counts, by column and table, and tell whether any cell changes."""
    before, after = (
        with_typed_variables(each, config.exclusions.correct_column)
        for each in (recording, with_annotation(recording, annotation))
    )
    is_changed = False
    for table, given in cells.items():
        names = [name for name in given if name not in (_SESSION, *KEYS[table])]
        if given.empty:
            continue
        old, new = (_at(getattr(each, table), given, KEYS[table]) for each in (before, after))
        for name in names:
            was, now = (as_text(each.reindex(columns=[name])[name]) for each in (old, new))
            had, has, is_silent = was.notna(), now.notna(), given[name].isna()
            kinds = {
                "added": ~had & has,
                "replaced": had & has & (was != now) & ~is_silent,
                "erased": had & ~has,
                "unchanged": had & (was == now) & ~is_silent,
                "kept": had & is_silent,
            }
            found = Counter({kind: int(rows.sum()) for kind, rows in kinds.items()})
            counts[name, table].update(found)
            is_changed |= any(found[kind] for kind in ("added", "replaced", "erased"))
    return is_changed


def _at(table: pd.DataFrame, places: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if table.empty:
        return pd.DataFrame(index=places.index)
    return table.reset_index(drop=True).reindex(rows_in(table, places, keys)).set_axis(places.index)


def _store(store: Store, changed: Sequence[tuple[Session, Recording]]) -> None:
    with store.writing() as writer:
        for session, _ in changed:
            now = writer.session(session.id)
            if now.status == "superseded" or now.annotations != session.annotations:
                raise InputError(f"Another program has changed {session.title}. Annotate again.")
        for session, annotation in changed:
            provenance = writer.session(session.id).provenance
            part = store.files.write(annotation).model_dump(mode="json")
            parts = [*provenance.get(ANNOTATIONS, ()), part]
            writer.set_provenance(session.id, {**provenance, ANNOTATIONS: parts})

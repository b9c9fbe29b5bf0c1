"""What importing a recording again does to the columns that it was given before."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.store import PartFiles, Session
from relgaze.data.store.annotations import ANNOTATIONS, KEYS, as_text, with_annotation
from relgaze.data.wording import counted, first_few
from relgaze.errors import warn
from relgaze.workflows.importing.layouts import layouts_of, stating


def inherited_annotations(earlier: Sequence[Session], trials: Collection[str]) -> list[Any]:
    """Return the entry ANNOTATIONS of a session that takes these trials from earlier ones."""
    parts: list[Any] = []
    for session in earlier:
        if not set(session.trials).isdisjoint(trials):
            parts += [part for part in session.provenance.get(ANNOTATIONS, ()) if part not in parts]
    return parts


def warn_of_dropped_columns(earlier: Recording, additions: Recording) -> None:
    """Warn if a table that is given again lacks columns that the one before it had filled."""
    for name, option in (("trials", "--trials"), ("words", "--words")):
        old, new = getattr(earlier, name), getattr(additions, name)
        if old.empty or new.empty:
            continue
        had, has = (
            table.notna().groupby(table["trial"].astype(object)).any() for table in (old, new)
        )
        is_lost = had & ~has.reindex(index=had.index, columns=had.columns, fill_value=False)
        is_lost = is_lost.drop(columns=["trial", "participant"], errors="ignore")
        if lost := is_lost.columns[is_lost.any()].tolist():
            warn(
                f"This {option} table replaces the earlier one, so "
                f"{counted(int(is_lost.any(axis=1).sum()), 'trial')} no longer have its "
                f"{first_few(lost, 8)}. Any exclusion or label that rested on those is undone. To "
                "keep both tables' columns, give the earlier one to 'relgaze study annotate'."
            )


def keeping_layouts(before: pd.DataFrame, additions: Recording) -> tuple[Recording, int]:
    """State the layout of the screens that only their new labels would change, and count them.

    Args:
        before: the words that the recording had.
    """
    words = additions.words
    if before.empty or "label" not in words:
        return additions, 0
    new, unlabelled = layouts_of(words), layouts_of(words.drop(columns="label"))
    old = layouts_of(before).reindex(new.index)
    kept = old[(old == unlabelled) & (old != new)]
    return replace(additions, words=stating(words, kept)), len(kept)


def warn_of_annotations(earlier: Sequence[Session], files: PartFiles, now: Recording) -> None:
    """Warn of annotations that no longer apply, and of new cells that annotations outrank.

    Args:
        now: the recording, with its new additions.
    """
    lost, outranked = set[tuple[object, ...]](), set[str]()
    shown = _places(now.words) if any(session.annotations for session in earlier) else set()
    for session in earlier:
        if not (parts := session.annotations):
            continue
        annotations = [files.read([part], session.trials) for part in parts]
        for words in (each.words for each in annotations if len(each.words)):
            lost |= _places(words) - shown
        annotated = reduce(with_annotation, annotations, now)
        for name, keys in KEYS.items():
            outranked |= _differing(getattr(now, name), getattr(annotated, name), keys)
    if lost:
        warn(
            f"It no longer has {counted(len(lost), 'word')} that had annotations, under the same "
            "number and text. Give those to 'relgaze study annotate' again."
        )
    if outranked:
        warn(
            f"Its annotations of {first_few(sorted(outranked), 8)} stay in force, and differ from "
            "what is imported now. To change them, use 'relgaze study annotate'."
        )


def _places(words: pd.DataFrame) -> set[tuple[object, ...]]:
    return set(words.reindex(columns=KEYS["words"]).itertuples(index=False, name=None))


def _differing(imported: pd.DataFrame, annotated: pd.DataFrame, keys: list[str]) -> set[str]:
    """Name the columns in which an annotation replaces an imported value."""
    # Rows that an annotation adds come last.
    pairs = {
        name: (as_text(column).to_numpy(), as_text(annotated[name]).to_numpy()[: len(column)])
        for name, column in imported.drop(columns=keys, errors="ignore").items()
    }
    return {str(name) for name, (old, new) in pairs.items() if (pd.notna(old) & (old != new)).any()}

"""Sessions as they are without someone's trials or name. Changed tables are written anew."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.store import Part, PartFiles, Session
from relgaze.data.store.annotations import ANNOTATIONS
from relgaze.data.store.parts import TABLES, trial_names
from relgaze.data.store.sessions import only_trials
from relgaze.errors import InputError
from relgaze.workflows.importing import identity
from relgaze.workflows.importing.left_behind import OUTDATED_FILES
from relgaze.workflows.keeping.mentions import Rewording

# What was shown, and what analyses group by, stays even if it reads like the name.
_STIMULUS_COLUMNS = ("text", "prompt", "item", "label", "condition", "region", "screen", "eye")
_STIMULUS_ENTRIES = ("settings", "plan", "assignment", "screen_geometry", ANNOTATIONS)


@dataclass
class Rewriter:
    """Rewrites sessions that may share parts, each part once.

    Attributes:
        kept: where others' trials are to go from the parts, those that stay.
    """

    files: PartFiles
    rewording: Rewording
    kept: Collection[str] | None = None
    _done: dict[str, tuple[Part, str]] = field(default_factory=dict)

    def session(self, session: Session) -> Session:
        """Return the session without the name in its tables, and without the others' trials."""
        names = self.rewording
        provenance = dict(session.provenance)
        if session.annotations:
            annotations = [self._part(part)[0] for part in session.annotations]
            provenance[ANNOTATIONS] = [part.model_dump(mode="json") for part in annotations]
        changed = replace(
            session,
            parts=tuple(self._part(part)[0] for part in session.parts),
            additions=session.additions and self._part(session.additions)[0],
            selection=session.selection and tuple(map(names.text, session.selection)),
        )
        if "contents" not in provenance or not changed.additions:
            return replace(changed, provenance=provenance)
        if session.selection is None and changed.trials == session.trials:
            # Importing the file again finds the session, and the name given here outranks its own.
            additions = changed.additions.model_copy(
                update={"participant": names.name(session.participant)}
            )
            return replace(changed, additions=additions, provenance=provenance)
        # The file is now refused, and a copy of it with the same change is recognised.
        part, opening = self._part(session.parts[0])
        if part != session.parts[0] or self.kept is not None:
            provenance |= {
                OUTDATED_FILES: [*provenance.get(OUTDATED_FILES, ()), provenance["contents"]],
                "contents": identity.contents_digest(part),
                "opening": opening,
            }
        return replace(changed, provenance=provenance)

    def _part(self, part: Part) -> tuple[Part, str]:
        """Return the new part, and the digest of its gaze's opening."""
        if (key := part.model_dump_json()) not in self._done:
            recording = self.files.read([part])
            if self.kept is not None:
                recording = _without_others(recording, self.kept)
            _refuse_merging_trials(trial_names(recording), self.rewording)
            recording = _reworded(recording, self.rewording)
            written = self.files.write(recording).model_copy(update={"journal": part.journal})
            self._done[key] = written, identity.opening_digest(recording)
        return self._done[key]


def reworded_provenance(session: Session, names: Rewording) -> dict[str, Any]:
    """Return a session's provenance without the name, as in the names of its files."""
    provenance = {
        key: value if key in _STIMULUS_ENTRIES else names.value(value)
        for key, value in session.provenance.items()
    }
    if session.participant == names.old:
        provenance |= {x: names.label(provenance[x]) for x in ("file", "name") if x in provenance}
    if "replay_of" in provenance:
        provenance["replay_of"] = _reworded_title(provenance["replay_of"], names)
    return provenance


def _reworded_title(title: str, names: Rewording) -> str:
    name, separator, rest = title.rpartition(", session ")
    return f"{names.name(name)}{separator}{rest}"


def _refuse_merging_trials(trials: Collection[str], names: Rewording) -> None:
    first: dict[str, str] = {}
    for trial in trials:
        if (other := first.setdefault(names.text(trial), trial)) != trial:
            raise InputError(
                f"The trials {other!r} and {trial!r} of one recording would both be called "
                f"{names.text(trial)!r}. Rename {names.old} to another name first."
            )


def _without_others(recording: Recording, kept: Collection[str]) -> Recording:
    """Keep these trials. What has only a time goes if that is in none but the others' trials."""
    gaze, time = recording.samples, "time_ms"
    if gaze.empty:
        gaze, time = recording.fixations, "start_ms"
    tables: dict[str, Any] = {}
    if len(gaze):
        spans = gaze.groupby("trial", observed=True)[time].agg(["min", "max"])
        is_kept = spans.index.isin(list(kept))
        for name in ("messages", "calibrations"):
            if "time_ms" in (table := getattr(recording, name)):
                stays, goes = (_within(table["time_ms"], spans[x]) for x in (is_kept, ~is_kept))
                tables[name] = table[stays | ~goes].reset_index(drop=True)
    recording = only_trials(replace(recording, **tables), kept)
    return _with_columns(recording, lambda _, column: _without_unused_categories(column))


def _within(times: pd.Series, spans: pd.DataFrame) -> Any:
    begun = np.searchsorted(np.sort(spans["min"]), times, side="right")
    return begun > np.searchsorted(np.sort(spans["max"]), times, side="left")


def _without_unused_categories(column: pd.Series) -> pd.Series:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    return column.cat.remove_unused_categories() if is_categorical else column


def _reworded(recording: Recording, names: Rewording) -> Recording:
    def reworded(table: str, column: pd.Series) -> pd.Series:
        if column.dtype.kind in "biuf" or (
            table != "messages" and column.name in _STIMULUS_COLUMNS
        ):
            return column
        reword = names.name if column.name == "participant" else names.value
        changes = {old: new for old in column.dropna().unique() if (new := reword(old)) != old}
        if not changes:
            return column
        values = column.astype(object).replace(changes)
        if isinstance(column.dtype, pd.CategoricalDtype):
            categories = dict.fromkeys(changes.get(x, x) for x in column.cat.categories)
            return values.astype(pd.CategoricalDtype(list(categories)))
        return values.astype(column.dtype)

    facts = names.value(dict(recording.facts))
    if "replay_of" in facts:
        facts["replay_of"] = _reworded_title(facts["replay_of"], names)
    return replace(
        _with_columns(recording, reworded),
        participant=names.value(names.name(recording.participant)),
        name=names.value(recording.name),
        facts=facts,
    )


def _with_columns(recording: Recording, change: Callable[[str, pd.Series], pd.Series]) -> Recording:
    tables: dict[str, Any] = {
        name: pd.DataFrame(
            {key: change(name, column) for key, column in getattr(recording, name).items()},
            copy=False,
        )
        for name in TABLES
    }
    return replace(recording, **tables)

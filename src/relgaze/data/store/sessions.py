"""A session, as the store describes it, and the way from that description to its recording."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import pandas as pd

from relgaze.data.corrections import Correction
from relgaze.data.recording import Recording, is_fixated_only
from relgaze.data.screen import Screen
from relgaze.data.store.annotations import ANNOTATIONS, with_annotation
from relgaze.data.store.parts import TABLES, Part, PartFiles

SOURCE_NAME = re.compile(r"[a-z][a-z0-9_-]*")
PILOT_SOURCES = ("simulated", "mouse")
SessionStatus = Literal["recording", "interrupted", "complete", "superseded"]


@dataclass(frozen=True)
class Session:
    """One sitting of one participant, as it stood when the store was asked. It can be pickled.

    Attributes:
        id: unique in its store.
        number: counts this participant's sessions from 1.
        source: "imported", or the name of the tracker, which may be a lab's own.
        status: a session that was killed stays "recording" until it is recovered. One that is
            "superseded" has been imported again with other additions, and is only a record.
        created_at: ISO 8601, in UTC.
        provenance: JSON from whatever wrote it, such as the file's name or a task's seed.
        parts: its recording, in order.
        selection: its own trials, where the parts hold other participants' too.
        additions: the `words`, `trials`, `screen` and `participant` given beside the recording.
        corrections: of its trials, oldest first, with those undone and those that were made on
            the sessions that it supersedes.
    """

    id: int
    participant: str
    number: int
    task: str
    source: str
    status: SessionStatus
    created_at: str
    relgaze_version: str
    provenance: Mapping[str, Any]
    parts: tuple[Part, ...]
    selection: tuple[str, ...] | None
    additions: Part | None
    corrections: tuple[Correction, ...] = ()

    @property
    def annotations(self) -> tuple[Part, ...]:
        """The columns that were added to its trials and words later, the oldest first."""
        return tuple(map(Part.model_validate, self.provenance.get(ANNOTATIONS, ())))

    @property
    def stored_parts(self) -> tuple[Part, ...]:
        """All that it has in the store's files: its recording, additions and annotations."""
        return (*self.parts, *filter(None, [self.additions]), *self.annotations)

    @property
    def corrections_in_force(self) -> list[Correction]:
        """The corrections of its present trials that were not undone."""
        trials = set(self.trials)
        return [each for each in self.corrections if not each.undone and each.trial in trials]

    @property
    def trials(self) -> tuple[str, ...]:
        """The names of its trials, in the order shown."""
        if self.selection is not None:
            return self.selection
        return tuple(trial for part in self.parts for trial in part.trials)

    @property
    def title(self) -> str:
        """What messages call it, such as "P01, session 2 (p01b.asc)"."""
        file = f" ({self.provenance['file']})" if "file" in self.provenance else ""
        return f"{self.participant}, session {self.number}{file}"

    @property
    def screen(self) -> Screen:
        """What was given with its recording of the screen, and else what that states."""
        parts = [*filter(None, [self.additions]), *self.parts]
        return reduce(Screen.completed_by, [part.screen for part in parts] or [Screen()])

    def read_raw(self, files: PartFiles, tables: Collection[str] = TABLES) -> Recording:
        """Read the session's recording as it was stored."""
        return files.read(self.parts, self.selection, tables)

    def read(self, files: PartFiles, tables: Collection[str] = TABLES) -> Recording:
        """Read the session's recording, with its additions and annotations joined."""
        return self._annotated(self._with_additions(files, tables), files, tables)

    def _with_additions(self, files: PartFiles, tables: Collection[str]) -> Recording:
        recording = self.read_raw(files, tables)
        if self.additions is None:
            return recording
        return with_additions(recording, files.read([self.additions], self.selection, tables))

    def _annotated(
        self, recording: Recording, files: PartFiles, tables: Collection[str]
    ) -> Recording:
        annotations = (files.read([part], self.trials, tables) for part in self.annotations)
        return reduce(with_annotation, annotations, recording)


def read_together(
    sessions: Sequence[Session], files: PartFiles, tables: Collection[str]
) -> list[Recording]:
    """Return `Session.read` of sessions that are selections of one recording, read only once."""
    if len(sessions) == 1:
        return [sessions[0].read(files, tables)]
    every = tuple(trial for session in sessions for trial in session.trials)
    whole = replace(sessions[0], selection=every)._with_additions(files, tables)
    return [each._annotated(only_trials(whole, each.trials), files, tables) for each in sessions]


def only_trials(recording: Recording, trials: Collection[str]) -> Recording:
    """Return the recording with only these trials, in the tables that name trials."""
    own = {
        name: table[table["trial"].isin(trials)].reset_index(drop=True)
        for name in TABLES
        if "trial" in (table := getattr(recording, name))
    }
    return replace(recording, **own)


def of_participants(sessions: Iterable[Session]) -> list[Session]:
    """Pick the sessions that count: no replay, and pilots only while no session is real."""
    originals = [each for each in sessions if each.source != "replay"]
    return [each for each in originals if each.source not in PILOT_SOURCES] or originals


def with_additions(recording: Recording, additions: Recording) -> Recording:
    """What is added wins: a trial's words as a whole, and each filled cell of its trials row."""
    words, trials = recording.words, recording.trials
    if len(additions.words):
        if is_fixated_only(words).any():
            # They only stood in for a table of words.
            words = pd.DataFrame()
        kept = words[~words["trial"].isin(additions.words["trial"])] if len(words) else words
        words = (
            pd.concat([kept, additions.words], ignore_index=True) if len(kept) else additions.words
        )
    if len(additions.trials):
        trials = _overlaid(trials, additions.trials) if len(trials) else additions.trials
    return replace(
        recording,
        words=words,
        trials=trials,
        screen=additions.screen.completed_by(recording.screen),
        participant=additions.participant or recording.participant,
    )


def _overlaid(trials: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    names = list(dict.fromkeys([*trials["trial"], *added["trial"]]))
    old, new = (table.set_index("trial").reindex(names) for table in (trials, added))
    for name, column in new.items():
        if name in old and column.isna().any():
            kept = old[name].astype(object)
            old[name] = column.astype(object).where(column.notna(), kept).infer_objects()
        else:
            old[name] = column
    return old.rename_axis("trial").reset_index()

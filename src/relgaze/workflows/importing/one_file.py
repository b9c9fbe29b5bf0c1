"""One file's recordings become sessions, all of them or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.data.files import text_name
from relgaze.data.recording import Recording
from relgaze.data.store import Part, PartFiles, Session, Store, Writer
from relgaze.data.store.annotations import ANNOTATIONS
from relgaze.data.store.sessions import with_additions
from relgaze.errors import InputError, warn
from relgaze.workflows.importing import identity
from relgaze.workflows.importing.additions import ADDITIONS_FORMAT, Given, trials_by_participant
from relgaze.workflows.importing.earlier import (
    inherited_annotations,
    keeping_layouts,
    warn_of_annotations,
    warn_of_dropped_columns,
)
from relgaze.workflows.importing.layouts import warn_of_kept_layouts
from relgaze.workflows.importing.left_behind import (
    check_for_removed,
    discard_unused,
    rewritten_sessions,
    sound_additions,
)
from relgaze.workflows.importing.scrolling import warn_of_misplaced_scroll

DEFAULT_TASK = "reading"


@dataclass(frozen=True)
class Stored:
    """A recording's sessions. `changes` is None if it is new, and else names what was updated."""

    sessions: list[Session]
    changes: list[str] | None


@dataclass(frozen=True)
class Stated:
    """What a data set says of a recording's session. Most files say none of it.

    Attributes:
        position: what tells the recording from others whose files have the same bytes.
    """

    task: str | None = None
    position: str | None = None
    source: str = "imported"
    number: int | None = None


def store_file(
    store: Store,
    path: Path,
    recordings: Sequence[Recording],
    given: Given,
    task: str | None,
    provenance: Mapping[str, Any],
    stated: Stated,
) -> list[Stored]:
    """Store the recordings that were read from `path`, or update the sessions that hold them."""
    origin = {
        "file": text_name(path),
        "name": identity.bare_name(path),
        "sha256": identity.file_sha256(path),
        **provenance,
    }
    people = {recording.participant for recording in recordings if recording.participant}
    # The gaze is written first, so that the store is locked only for a moment.
    created: set[Path] = set()
    parts = [store.files.write_noting(recording, created) for recording in recordings]
    try:
        with store.writing() as writer:
            stored = [
                _Import(writer, store.files, recording, part, stated).run(
                    given, task, {**origin, "position": stated.position or str(at)}, people
                )
                for at, (recording, part) in enumerate(zip(recordings, parts, strict=True), 1)
            ]
    except InputError:
        discard_unused(store, created)
        raise
    used = store.files.paths(x for each in stored for own in each.sessions for x in own.parts)
    discard_unused(store, created - used)
    return stored


@dataclass(frozen=True, eq=False)
class _Import:
    writer: Writer
    files: PartFiles
    recording: Recording
    part: Part
    stated: Stated

    def run(
        self, given: Given, task: str | None, origin: dict[str, Any], people: set[str]
    ) -> Stored:
        contents = identity.contents_digest(self.part)
        is_simulated = self.stated.source == "simulated"
        origin = {
            **origin,
            "contents": contents,
            # Simulated sessions may well begin alike.
            "opening": "" if is_simulated else identity.opening_digest(self.recording),
        }
        # Under other reader settings, the same file has other contents.
        earlier = self.writer.sessions(contents=contents) or self.writer.sessions(
            sha256=origin["sha256"], position=origin["position"]
        )
        earlier = earlier or rewritten_sessions(self.writer, origin["opening"])
        check_for_removed(self.files, earlier, contents)
        part, additions = self.part, Recording(ADDITIONS_FORMAT)
        if earlier:
            first = earlier[0]
            task = task or first.task
            origin = {**first.provenance, **origin, "name": first.provenance["name"]}
            origin["replaces"] = [session.id for session in earlier]
            part = self._best_part(first, contents)
            if first.additions:
                additions = sound_additions(self.files, first.additions, given)
        elif origin["opening"] and (twins := self.writer.sessions(opening=origin["opening"])):
            warn(
                f"It begins with the same gaze as {twins[0].title}, but differs elsewhere, so "
                "both are kept. If one is a copy of the other, its trials now count twice."
            )
        before = additions
        additions = given.additions(self.recording, before, origin["name"], people)
        had = with_additions(self.recording, before).words if earlier else pd.DataFrame()
        additions, n_kept = keeping_layouts(had, additions)
        warn_of_misplaced_scroll(with_additions(self.recording, additions))
        groups = trials_by_participant(self.recording, additions, origin["name"])
        added = self.files.write(additions)
        task = task or self.stated.task or DEFAULT_TASK
        changes = _changes(earlier, part, added, groups, task) if earlier else None
        if changes == []:
            return Stored(earlier, changes)

        warn_of_dropped_columns(before, additions)
        warn_of_kept_layouts(n_kept)
        warn_of_annotations(earlier, self.files, with_additions(self.recording, additions))
        for session in earlier:
            self.writer.set_status(session.id, "superseded")
        numbers = {session.participant: session.number for session in earlier}
        for participant, trials in groups.items():
            provenance = {key: entry for key, entry in origin.items() if key != ANNOTATIONS}
            if annotations := inherited_annotations(earlier, trials):
                provenance[ANNOTATIONS] = annotations
            session_id = self.writer.begin(
                participant,
                source=self.stated.source,
                task=task,
                provenance=provenance,
                number=numbers.get(participant, self.stated.number),
                selection=trials if len(groups) > 1 else None,
                additions=added,
            )
            self.writer.append(session_id, part)
            self.writer.set_status(session_id, "complete")
        return Stored(self.writer.sessions(contents=contents), changes)

    def _best_part(self, earlier: Session, contents: str) -> Part:
        """A copy of a file, away from the files that hold its words, must not take them away."""
        (stored,) = earlier.parts
        has_other_words = len(self.recording.words) and (
            self.part.tables["words"] != stored.tables.get("words")
        )
        is_same = contents == earlier.provenance["contents"] and not has_other_words
        return stored if is_same else self.part


def _changes(
    earlier: Sequence[Session], part: Part, added: Part, groups: Mapping[str, list[str]], task: str
) -> list[str]:
    first = earlier[0]
    assert first.additions is not None
    differs = {
        "recording": first.parts != (part,),
        "words": first.additions.tables.get("words") != added.tables.get("words"),
        "trials": first.additions.tables.get("trials") != added.tables.get("trials"),
        "screen": first.additions.screen != added.screen,
        "participant": {each.participant: list(each.trials) for each in earlier} != groups,
        "task": first.task != task,
    }
    return [name for name, is_changed in differs.items() if is_changed]

"""Correcting a study's trials, and seeing the effect at once. See docs/guides/review.md."""

import getpass
import math
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.analysis.corrections import ReviewedTrial, check_corrections
from relgaze.analysis.measures.sentences import measure_sentences
from relgaze.analysis.measures.words import measure_words
from relgaze.data.corrections import Change, Correction, OutdatedError, SeenLine, Step
from relgaze.data.recording import Recording
from relgaze.data.store import Session, Store
from relgaze.data.store.corrections import require_version
from relgaze.data.store.digests import digest_of
from relgaze.errors import InputError, unknown_choice
from relgaze.workflows.analyzing.cache import kept_in
from relgaze.workflows.analyzing.results import distinct_trial_names
from relgaze.workflows.analyzing.sessions import SessionTables
from relgaze.workflows.analyzing.stages import RecordingTables
from relgaze.workflows.analyzing.trials import exclusion_reasons
from relgaze.workflows.config import Config, load_config

__all__ = ["Correction", "Corrections", "OutdatedError", "TrialTables"]

MAX_SHIFT_PX = 10_000
_SESSIONS_KEPT = 4
# A time may have been rounded on its way through a page or a table.
_ROUNDING_MS = 0.01


@dataclass(frozen=True, eq=False)
class TrialTables:
    """One trial as the next `analyze` will give it.

    Attributes:
        fixations: as in fixations.csv. `x`, `y`, `uncorrected_line` and `uncorrected_word` are
            raw. `line`, `word` and `corrected_y` are corrected, `shift_x` and `shift_y` are to be
            added to the position, and `correction` is "shifted", "moved", "discarded" or missing.
        words, sentences: as in their files, and empty if the trial has no word boxes.
        lines: those that a fixation can be moved to.
        corrections: those in force, oldest first.
        excluded_by_reviewer: the reason, if it is.
    """

    fixations: pd.DataFrame
    words: pd.DataFrame
    sentences: pd.DataFrame
    lines: list[SeenLine]
    corrections: list[Correction]
    excluded_by_reviewer: str | None


@dataclass(frozen=True, eq=False)
class _Trial:
    """One trial's share of its session. `name` is the session's own for it."""

    session: Session
    name: str
    title: str
    config: Config
    recording: Recording
    detected: pd.DataFrame

    @property
    def reviewed(self) -> ReviewedTrial:
        return ReviewedTrial.of(self.name, self.detected, self.recording.words)

    @property
    def corrections(self) -> list[Correction]:
        own = [each for each in self.session.corrections_in_force if each.trial == self.name]
        return check_corrections(own, self.detected, self.recording.words)


class Corrections:
    """The corrections of one study. Any number of threads and processes may make them at once.

    Trials are named as in results/, and fixations by their `start_ms`. Every call sees the study
    and its settings as they are now, and none waits for a running `analyze`. A request that cannot
    be met raises `InputError`, and stores nothing.

    A change may give the `version` of the trial on which it was decided, which is the length of
    its `history`. If the trial has been corrected since, it raises `OutdatedError`.

    Args:
        study: the study's folder.

    Example:
        >>> corrections = Corrections("my-study")
        >>> corrections.exclude("P01", "7", who="AB", why="Sneezed").kind
        'exclude'
    """

    def __init__(self, study: Path | str) -> None:
        self._study = Path(study).absolute()
        self._store = Store(self._study)
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, tuple[Recording, pd.DataFrame]] = OrderedDict()

    def of_trial(self, participant: str, trial: str) -> list[Correction]:
        """Return the corrections in force, oldest first. One that no longer fits is `stale`."""
        session, name = self._find(participant, trial)
        if all(each.trial != name for each in session.corrections_in_force):
            return []
        return self._trial(participant, trial).corrections

    def history(self, participant: str, trial: str) -> list[Step]:
        """Return each correction and each undo of the trial, oldest first."""
        session, name = self._find(participant, trial)
        return self._store.corrections.history(session.id, name)

    def move(
        self,
        participant: str,
        trial: str,
        fixations: Iterable[float],
        line: int,
        *,
        who: str,
        why: str = "",
        version: int | None = None,
    ) -> Correction:
        """Put the time of the fixations with these `start_ms` on a line, and on its words."""
        found = self._trial(participant, trial)
        lines = found.reviewed.lines
        if not lines:
            raise InputError(
                f"{found.title} has no word boxes, and so no lines. Import the recording again "
                "with --words."
            )
        chosen = next((each for each in lines if _is_number(line) and each.number == line), None)
        if chosen is None:
            numbers = ", ".join(str(each.number) for each in lines)
            raise InputError(f"{found.title} has no line {line!r}. Choose from {numbers}.")
        change = _covering(Change("move", line=chosen), found, fixations)
        return self._add(found, change, who, why, version)

    def shift(
        self,
        participant: str,
        trial: str,
        dx: float,
        dy: float,
        *,
        who: str,
        why: str = "",
        version: int | None = None,
    ) -> Correction:
        """Shift all the trial's fixations by pixels to the right and down. Shifts add up."""
        if not all(_is_number(each) and abs(each) <= MAX_SHIFT_PX for each in (dx, dy)):
            raise InputError(
                f"Cannot shift by {dx!r}, {dy!r}. Give two numbers of pixels, from "
                f"-{MAX_SHIFT_PX:,} to {MAX_SHIFT_PX:,}."
            )
        if not (dx or dy):
            raise InputError("A shift by 0, 0 changes nothing. Give a distance in pixels.")
        found = self._trial(participant, trial)
        if found.reviewed.fixations.empty:
            raise InputError(f"{found.title} has no fixations to shift. It can only be excluded.")
        return self._add(found, Change("shift", dx=float(dx), dy=float(dy)), who, why, version)

    def discard(
        self,
        participant: str,
        trial: str,
        fixations: Iterable[float],
        *,
        who: str,
        why: str = "",
        version: int | None = None,
    ) -> Correction:
        """Make strays of the fixations with these `start_ms`. They keep their rows."""
        found = self._trial(participant, trial)
        return self._add(found, _covering(Change("discard"), found, fixations), who, why, version)

    def exclude(
        self, participant: str, trial: str, *, who: str, why: str = "", version: int | None = None
    ) -> Correction:
        """Keep the trial from the models. It keeps its rows."""
        return self._add(self._trial(participant, trial), Change("exclude"), who, why, version)

    def undo(
        self,
        participant: str,
        trial: str,
        *,
        who: str | None = None,
        why: str = "",
        version: int | None = None,
        id: int | None = None,
    ) -> Correction:
        """Revoke the trial's correction `id`, or its latest, and return it. See `revoke`."""
        session, name = self._find(participant, trial)
        log = self._store.corrections
        if undone := log.undo(session.id, name, _or_login(who), why, _checked(version), id):
            return undone
        if id is None:
            raise InputError(f"{participant}, trial {trial} has no correction to undo.")
        raise InputError(
            f"{participant}, trial {trial} has no correction {id} in force. Someone may have "
            "undone it already."
        )

    def redo(
        self,
        participant: str,
        trial: str,
        *,
        who: str | None = None,
        why: str = "",
        version: int | None = None,
    ) -> Correction:
        """Make again, as a new correction, the one that `who` undid last. See `redoable`."""
        session, name = self._find(participant, trial)
        log, who = self._store.corrections, _or_login(who)
        history = log.history(session.id, name)
        require_version(history, _checked(version))
        if not (undone := redoable(history, who)):
            raise InputError(f"{who} has nothing to redo in {participant}, trial {trial}.")
        return log.add(session.id, name, undone.change, who, why or undone.why, len(history))

    def revoke(self, id: int, *, who: str | None = None, why: str = "") -> Correction:
        """Take any one correction out of force, and return it. `who` defaults to the login name."""
        return self._store.corrections.revoke(id, _or_login(who), why)

    def preview(self, participant: str, trial: str) -> TrialTables:
        """Return the trial's tables with its corrections applied. Nothing is written."""
        found = self._trial(participant, trial)
        corrections = found.corrections
        known = {"detected": found.detected}
        tables = RecordingTables(found.recording, found.config, corrections, known)
        return TrialTables(
            fixations=tables["fixations"].assign(trial=trial),
            words=tables.measured(measure_words).assign(trial=trial),
            sentences=tables.measured(measure_sentences).assign(trial=trial),
            lines=found.reviewed.lines,
            corrections=corrections,
            excluded_by_reviewer=exclusion_reasons(corrections).get(found.name),
        )

    def _add(
        self, trial: _Trial, change: Change, who: str, why: str, version: int | None
    ) -> Correction:
        change = replace(change, trial_ms=trial.reviewed.span_ms)
        log = self._store.corrections
        return log.add(trial.session.id, trial.name, change, who, why, _checked(version))

    def _find(self, participant: str, trial: str) -> tuple[Session, str]:
        """Find the session that holds the trial, and its own name for it."""
        if not (isinstance(participant, str) and isinstance(trial, str)):
            raise InputError(
                f"Name the participant and the trial as text, not as {participant!r}, {trial!r}."
            )
        if not (theirs := self._store.sessions(participant=participant)):
            known = dict.fromkeys(each.participant for each in self._store.sessions())
            raise unknown_choice("participant", participant, known)
        for session, names in zip(theirs, distinct_trial_names(theirs), strict=True):
            for own, in_results in names.items():
                if in_results == trial:
                    return session, own
        raise InputError(
            f"{participant} has no trial {trial!r}. Name it as results/trials.csv does."
        )

    def _trial(self, participant: str, trial: str) -> _Trial:
        session, name = self._find(participant, trial)
        config = load_config(self._study)
        recording, detected = self._detected(session, config)

        def own(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["trial"] == name].reset_index(drop=True) if len(table) else table

        recording = replace(recording, words=own(recording.words), trials=own(recording.trials))
        title = f"{participant}, trial {trial}"
        return _Trial(session, name, title, config, recording, own(detected))

    def _detected(self, session: Session, config: Config) -> tuple[Recording, pd.DataFrame]:
        """Read a session's words and trials, and its fixations, which no correction changes."""
        tables = SessionTables.of(session, self._store.files, config)
        key = digest_of(session.id, len(session.parts), tables.keys["detected"])
        with self._lock:
            if key not in self._recent:
                # If they are not cached they stay in memory, since only `analyze` writes there.
                kept = kept_in(self._study / "results" / ".cache", "detected")
                detected = tables.finding(kept).read("detected")
                self._recent[key] = tables.recording(["words", "trials"]), detected
                if len(self._recent) > _SESSIONS_KEPT:
                    self._recent.popitem(last=False)
            self._recent.move_to_end(key)
            return self._recent[key]


def redoable(history: Sequence[Step], who: str) -> Correction | None:
    """Return the correction that `who` undid last, unless another has been made since.

    A redo comes last, so one that would then override a later correction is not offered.
    """
    undone: list[Step] = []
    in_force: dict[int, Correction] = {}
    for step in history:
        made = step.correction
        if step.undoing:
            del in_force[made.id]
            if not any(each.id > made.id and _overlap(each, made) for each in in_force.values()):
                undone.append(step)
        else:
            in_force[made.id] = made
            is_redo = undone and undone[-1].correction.change == made.change
            undone = undone[:-1] if is_redo else []
    last = undone[-1] if undone else None
    return last.correction if last and last.undoing and last.undoing.who == who.strip() else None


def _overlap(one: Change, other: Change) -> bool:
    return any(a < d and c < b for a, b in one.stretches for c, d in other.stretches)


def _checked(version: int | None) -> int | None:
    if version is None or (type(version) is int and version >= 0):
        return version
    raise InputError(f"There is no version {version!r}. Give the length of the trial's history.")


def _covering(change: Change, trial: _Trial, starts_ms: Iterable[float]) -> Change:
    """Give a move or a discard the fixations with these starts, and the time that they take."""
    given = list(starts_ms) if isinstance(starts_ms, Iterable) else []
    if not given or not all(map(_is_number, given)):
        raise InputError("Name one or more fixations, by a list of their start_ms.")
    reviewed = trial.reviewed
    spans = reviewed.fixations[["start_ms", "end_ms"]].to_numpy(float)
    chosen = np.zeros(len(spans), bool)
    for start in given:
        same = np.abs(spans[:, 0] - float(start)) <= _ROUNDING_MS
        if not same.any():
            raise InputError(
                f"{trial.title} has no fixation that starts at {start} ms. If the settings have "
                "changed, load the trial again."
            )
        chosen |= same
    fixations = tuple(sorted({(start, end) for start, end in spans[chosen].tolist()}))
    return replace(change, fixations=fixations, runs=reviewed.runs(chosen))


def _is_number(value: object) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def _or_login(who: str | None) -> str:
    try:
        return getpass.getuser() if who is None else who
    except (OSError, KeyError, ImportError):
        return "unknown"

"""Correcting a study's trials, and seeing the effect at once. See docs/corrections.md."""

import getpass
import math
import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import pandas as pd

from relgaze.analysis.corrections import ReviewedTrial, check_corrections
from relgaze.analysis.measures.sentences import measure_sentences
from relgaze.analysis.measures.words import measure_words
from relgaze.data.corrections import Change, Correction, SeenLine, Span
from relgaze.data.recording import Recording
from relgaze.data.store import Session, Store
from relgaze.data.store.digests import digest_of
from relgaze.errors import InputError, unknown_choice
from relgaze.workflows.analyzing.cache import kept_in
from relgaze.workflows.analyzing.results import distinct_trial_names
from relgaze.workflows.analyzing.sessions import SessionTables
from relgaze.workflows.analyzing.stages import RecordingTables
from relgaze.workflows.analyzing.trials import exclusion_reasons
from relgaze.workflows.config import Config, load_config

__all__ = ["Correction", "Corrections", "TrialTables"]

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

    def move(
        self,
        participant: str,
        trial: str,
        fixations: Iterable[float],
        line: int,
        *,
        who: str,
        why: str = "",
    ) -> Correction:
        """Put the fixations with these `start_ms` on a line, each on its nearest word."""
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
        change = Change("move", fixations=_spans(found, fixations), line=chosen)
        return self._add(found, change, who, why)

    def shift(
        self, participant: str, trial: str, dx: float, dy: float, *, who: str, why: str = ""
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
        return self._add(found, Change("shift", dx=float(dx), dy=float(dy)), who, why)

    def discard(
        self, participant: str, trial: str, fixations: Iterable[float], *, who: str, why: str = ""
    ) -> Correction:
        """Make strays of the fixations with these `start_ms`. They keep their rows."""
        found = self._trial(participant, trial)
        return self._add(found, Change("discard", fixations=_spans(found, fixations)), who, why)

    def exclude(self, participant: str, trial: str, *, who: str, why: str = "") -> Correction:
        """Keep the trial from the models. It keeps its rows."""
        return self._add(self._trial(participant, trial), Change("exclude"), who, why)

    def undo(
        self, participant: str, trial: str, *, who: str | None = None, why: str = ""
    ) -> Correction:
        """Revoke the trial's latest correction in force, and return it. See `revoke`."""
        session, name = self._find(participant, trial)
        if undone := self._store.corrections.undo(session.id, name, _or_login(who), why):
            return undone
        raise InputError(f"{participant}, trial {trial} has no correction to undo.")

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

    def _add(self, trial: _Trial, change: Change, who: str, why: str) -> Correction:
        change = replace(change, trial_ms=trial.reviewed.span_ms)
        return self._store.corrections.add(trial.session.id, trial.name, change, who, why)

    def _find(self, participant: str, trial: str) -> tuple[Session, str]:
        """Find the session that holds the trial, and its own name for it."""
        if not (isinstance(participant, str) and isinstance(trial, str)):
            raise InputError(
                f"Name the participant and the trial as text, not as {participant!r}, {trial!r}."
            )
        sessions = self._store.sessions()
        theirs = [each for each in sessions if each.participant == participant]
        if not theirs:
            known = dict.fromkeys(each.participant for each in sessions)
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


def _spans(trial: _Trial, starts_ms: Iterable[float]) -> tuple[Span, ...]:
    given = list(starts_ms) if isinstance(starts_ms, Iterable) else []
    if not given or not all(map(_is_number, given)):
        raise InputError("Name one or more fixations, by a list of their start_ms.")
    fixations, spans = trial.reviewed.fixations, set[Span]()
    for start in given:
        same = fixations[(fixations["start_ms"] - float(start)).abs() <= _ROUNDING_MS]
        if same.empty:
            raise InputError(
                f"{trial.title} has no fixation that starts at {start} ms. If the settings have "
                "changed, load the trial again."
            )
        spans.update(zip(same["start_ms"].tolist(), same["end_ms"].tolist(), strict=True))
    return tuple(sorted(spans))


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

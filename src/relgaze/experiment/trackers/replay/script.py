"""A recording as the steps of a replay."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.screen import Screen
from relgaze.data.scrolling import scroll_of
from relgaze.data.store.parts import trial_names
from relgaze.errors import InputError, warn
from relgaze.experiment.responses import asked_sentences
from relgaze.experiment.trackers.base import Samples
from relgaze.experiment.trackers.replay.logs import TrialLog, logs_by_start
from relgaze.experiment.trackers.replay.samples import made_samples, stored_samples
from relgaze.stimuli.trial import Line, Page, PlannedTrial

Row = Mapping[str, Any]
DrawPage = Callable[[Row, pd.DataFrame], Page]
"""Gives a trial's page from its row and its words."""


@dataclass(frozen=True, eq=False)
class ReplayStep:
    """One trial. Its page and samples are made when asked for, since they are large.

    Attributes:
        trial: has `n_choices` 0 if no response was stored, and the `item` "" if no item was.
        row: its filled cells in the trials table. Every sample lies from `start_ms` up to, but not
            at, `end_ms`.
        choices: the stored response, if it is lines' numbers.
        log: its page turns, keys and clicks, if the session's messages have them.
    """

    name: str
    trial: PlannedTrial
    row: Row
    choices: tuple[int, ...]
    draw: Callable[[], Page]
    samples: Callable[[], Samples]
    log: TrialLog = field(default_factory=TrialLog)

    @property
    def page(self) -> Page:
        return self.draw()

    @property
    def is_answered(self) -> bool:
        """Whether its response is entered again."""
        return bool(asked_sentences(self.trial))

    @property
    def start_ms(self) -> float:
        return float(self.row["start_ms"])

    @property
    def end_ms(self) -> float:
        return float(self.row["end_ms"])


@dataclass(frozen=True, eq=False)
class Replay:
    """A recording that is to be played as a session.

    Attributes:
        screen: the geometry under which the original is analysed. Any of it may be unknown.
        size_px: the size of the pages: the screen's, or else one that holds every word.
        facts: what is stored with the new session, such as `replay_of`.
        provenance: likewise. It has the original's plan, so that the replay can be replayed.
    """

    screen: Screen
    size_px: tuple[int, int]
    task: str
    steps: tuple[ReplayStep, ...]
    facts: Mapping[str, str]
    provenance: Mapping[str, Any] = field(default_factory=dict)


def steps_of(
    recording: Recording,
    title: str,
    draw: DrawPage,
    has_responses: bool,
    plan: Sequence[PlannedTrial] = (),
) -> Iterator[ReplayStep]:
    """Return a step for each trial that appeared, in order.

    `title` names the recording in warnings.

    Args:
        has_responses: it was run by relgaze, so its `response` and `prompt` mean what ours do.
        plan: the trials that `relgaze run` had planned for it, whose text scrolls only by pages.
    """
    if not plan and any(scroll_of(gaze).any() for gaze in (recording.samples, recording.fixations)):
        raise InputError(
            f"{title} is of text that scrolled, and a replay shows only screens that stand still. "
            "Add it to a study with 'relgaze import', and play it back with 'relgaze review'."
        )
    rows = {
        row["trial"]: {name: cell for name, cell in row.items() if pd.notna(cell)}
        for row in recording.trials.to_dict("records")
    }
    samples_of, fixations_of, words_of = (
        _by_trial(table) for table in (recording.samples, recording.fixations, recording.words)
    )
    positions = [f"{prefix}x" for prefix in eye_prefixes(recording.samples).values()]
    logs = logs_by_start(recording.messages) if plan else {}
    made, timeless = [], []
    for name in trial_names(recording):
        row, samples, fixations = rows.get(name, {}), samples_of(name), fixations_of(name)
        times = [row[edge] for edge in ("start_ms", "end_ms") if edge in row]
        source = partial(_converted, stored_samples, samples_of, name)
        if len(fixations) and fixations["x"].count() and not samples[positions].count().any():
            made.append(name)
            source = partial(_converted, made_samples, fixations_of, name)
            times += [fixations["start_ms"].min(), fixations["end_ms"].max()]
        elif len(samples):
            times += [samples["time_ms"].min(), math.nextafter(samples["time_ms"].max(), math.inf)]
        if not times:
            timeless.append(name)
            continue
        row = {**row, "trial": name, "start_ms": float(min(times)), "end_ms": float(max(times))}
        words = words_of(name).drop(columns="trial", errors="ignore").reset_index(drop=True)
        lines = _lines(words)
        choices = _choices(row, len(lines)) if has_responses else ()
        trial = _trial(row, lines, len(choices), has_responses)
        log = logs.get(row["start_ms"], TrialLog())
        if log.onsets_ms:
            trial = _as_played(plan[int(row["position"]) - 1], "response" in row)
        yield ReplayStep(name, trial, row, choices, partial(draw, row, words), source, log)
    if made:
        warn(
            f"{title}: {len(made):,} trial(s) have fixations but no samples, so samples were made "
            "from the fixations. Those found in the replay will differ a little. To analyse the "
            "originals, use 'relgaze import'."
        )
    # In a session of ours, these were skipped or interrupted before their text appeared.
    if timeless and not has_responses:
        warn(f"{title}: left out {len(timeless):,} trial(s) without gaze, such as {timeless[0]!r}.")


def _by_trial(table: pd.DataFrame) -> Callable[[str], pd.DataFrame]:
    rows = table.groupby("trial", observed=True, sort=False).indices if "trial" in table else {}
    return lambda name: table.iloc[rows.get(name, [])]


def _converted(
    convert: Callable[[pd.DataFrame], Samples], rows_of: Callable[[str], pd.DataFrame], name: str
) -> Samples:
    return convert(rows_of(name))


def _choices(row: Row, n_lines: int) -> tuple[int, ...]:
    """Empty unless all can be typed: the replay of a file keeps whatever that calls a response."""
    typed = str(row.get("response", "")).split()
    possible = {str(line) for line in range(1, n_lines + 1)}
    return tuple(map(int, typed)) if len(possible.intersection(typed)) == len(typed) else ()


def _trial(row: Row, lines: tuple[Line, ...], n_choices: int, has_responses: bool) -> PlannedTrial:
    return PlannedTrial(
        item=str(row.get("item", "")),
        prompt=str(row.get("prompt", "")) if has_responses else "",
        lines=lines,
        n_choices=n_choices,
        condition=str(row["condition"]) if "condition" in row else None,
        practice=row.get("status") == "practice",
    )


def _as_played(planned: PlannedTrial, is_answered: bool) -> PlannedTrial:
    """An interrupted trial has no answer to enter, and may have ended before its minimum time."""
    response = planned.response if is_answered else "none"
    return replace(planned, response=response, min_reading_ms=0.0)


def _lines(words: pd.DataFrame) -> tuple[Line, ...]:
    """Rebuild a trial's lines from its words.

    Labels that a choice gave are simply the words' by now.
    """
    if "line" not in words:
        return ()
    lines = []
    table = words.reindex(columns=["line", "sentence", "text", "label"])
    for place, (_, own) in enumerate(table.groupby("line"), start=1):
        sentence, label = own["sentence"].iloc[0], own["label"].iloc[0]
        text = " ".join(own["text"].dropna().astype(str))
        number = int(sentence) if pd.notna(sentence) else place
        lines.append(Line(number, text, str(label) if pd.notna(label) else None))
    return tuple(lines)

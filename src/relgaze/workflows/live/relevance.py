"""Live relevance in a lab's own script, from its own samples and word boxes."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from relgaze.analysis.fixations import IncrementalDetector
from relgaze.analysis.lines.layout import layouts_by_trial
from relgaze.data.arrays import Floats
from relgaze.data.recording import EYES, Recording
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.builtin import BUILTIN, model_path
from relgaze.workflows.config import Config
from relgaze.workflows.live.delivery import Delivery
from relgaze.workflows.live.final_estimates import FinalEstimator
from relgaze.workflows.live.partial_estimates import NO_PARTIAL_MODEL, the_trial
from relgaze.workflows.live.reading import Reading
from relgaze.workflows.live.updates import Consumer, Update, in_words
from relgaze.workflows.model_file import TrainedModel, load_model

Model = TrainedModel | Path | str | None
"""A trained model, or its file. None is the built-in one."""

Chunk: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | NDArray[np.void]

_PREFIXES = ("", *(f"{eye}_" for eye in EYES))
_GAZE_COLUMNS = [prefix + name for prefix in _PREFIXES for name in ("x", "y", "pupil")]


def live_model(model: Model, config: Config) -> TrainedModel:
    """Load the model, and refuse settings under which gaze cannot be followed."""
    IncrementalDetector(Screen(px_per_degree=(1, 1)), config.fixations)
    if not isinstance(model, TrainedModel):
        model = load_model(model_path(BUILTIN if model is None else model))
    if model.partial is None:
        warnings.warn(NO_PARTIAL_MODEL, InputWarning, stacklevel=3)
    return model


@dataclass
class _Trial:
    blank: Update
    words: pd.DataFrame
    reading: Reading | None
    onset_ms: float | None = None
    columns: list[str] = field(default_factory=list)
    samples: list[Floats] = field(default_factory=list)


class LiveRelevance:
    """Each sentence's probabilities, as one reader's gaze arrives. Call it from one thread.

    For each trial, call `begin_trial`, then `push` as samples come, then `end_trial`.

    Args:
        model: a trained model or its file. By default, the built-in one.
        screen: its geometry, where that is not in `config`.
        config: the settings under `fixations`, `lines` and `measures` apply.
        participant: the reader's name in each update.
        on_update: gets each update, in a thread of its own, so that `push` never waits for it.
            With one, call `close` at the end, or use a `with` block.

    Example:
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> live = LiveRelevance(screen=recording.screen)
        >>> _ = live.begin_trial(recording.words.query("trial == '1'"))
        >>> _ = live.push(recording.samples.query("trial == '1'"))
        >>> list(live.end_trial().sentences[0].probabilities)
        ['I', 'R', 'C']
    """

    def __init__(
        self,
        model: Model = None,
        *,
        screen: Screen | None = None,
        config: Config | None = None,
        participant: str | None = None,
        on_update: Consumer | None = None,
    ) -> None:
        self._config = config or Config()
        self._screen = (screen or Screen()).outranking(self._config.screen)
        self._model = live_model(model, self._config)
        self._participant = participant
        self._finals = FinalEstimator(self._model, self._config, participant)
        self._trial: _Trial | None = None
        self._n_trials = 0
        self._delivery = None if on_update is None else Delivery(on_update)

    def add_earlier(self, recording: Recording) -> None:
        """Take an earlier recording of this reader and task, as `relgaze predict` would have it."""
        self._finals.add(replace(recording, screen=recording.screen.outranking(self._screen)))

    def begin_trial(
        self, words: pd.DataFrame, trial: str | None = None, onset_ms: float | None = None
    ) -> None:
        """Take a screen's words table. Call it before the text appears, since it takes some time.

        Args:
            trial: by default the name in `words`, or else the trial's number.
            onset_ms: earlier samples are left out. By default the trial begins with its first.
        """
        if self._trial:
            raise RuntimeError(f"Trial {self._trial.blank.trial!r} is under way. Call end_trial.")
        named = the_trial(words)
        name = str(named or self._n_trials + 1) if trial is None else str(trial)
        words = words.assign(trial=name)
        if not layouts_by_trial(words):
            raise InputError(f"Trial {name!r} has no word boxes. Give a row for each word.")
        blank, partial = Update(participant=self._participant, trial=name), self._model.partial
        reading = Reading(blank, words, partial, self._screen, self._config) if partial else None
        self._trial = _Trial(blank, words, reading)
        self._n_trials += 1
        if onset_ms is not None:
            self._start(self._trial, float(onset_ms))

    def push(self, samples: Chunk) -> Update | None:
        """Take the next samples. Returns an update for each 100 ms of gaze, and otherwise None.

        Args:
            samples: a table, a mapping or a structured array, with `time_ms, x, y [, pupil]`, or
                those of each eye after `left_` and `right_`. A lost sample has NaN.
        """
        trial = self._under_way()
        if not len(samples) or not len(rows := _as_rows(samples, trial)):
            return None
        if trial.onset_ms is None:
            self._start(trial, float(rows[0, 0]))
        trial.samples.append(rows)
        try:
            update = trial.reading.push(rows, trial.columns) if trial.reading else None
        except Exception as error:
            trial.reading = None
            message = f"Trial {trial.blank.trial} gets no more partial updates. {in_words(error)}"
            warnings.warn(message, InputWarning, stacklevel=2)
            return None
        return update and self._delivered(update)

    def end_trial(self, status: str = "complete", end_ms: float = math.inf) -> Update:
        """The final update. Call it once the text has gone, since it takes longer than a frame.

        Args:
            status: with any other, such as "practice", the trial is not judged or remembered.
            end_ms: samples from this time on are left out.
        """
        trial, self._trial = self._under_way(), None
        final = replace(trial.blank, final=True, status=status)
        if not trial.samples or trial.onset_ms is None:
            return self._delivered(final)
        rows = np.concatenate(trial.samples)
        rows = rows[(rows[:, 0] >= trial.onset_ms) & (rows[:, 0] < end_ms)]
        if not len(rows):
            return self._delivered(final)
        samples = pd.DataFrame(rows, columns=trial.columns)
        samples["trial"] = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [final.trial])
        recording = Recording("live", samples=samples, words=trial.words, screen=self._screen)
        final = replace(final, time_ms=round(float(rows[-1, 0]) - trial.onset_ms, 3))
        return self._delivered(self._finals.judge(final, recording))

    def close(self) -> None:
        """End a trial under way as "interrupted", and give `on_update` a while to catch up.

        It warns if the gaze was unlike what the model was trained on.
        """
        if self._trial:
            self.end_trial("interrupted")
        if self._delivery:
            self._delivery.close()
            self._delivery = None
        self._finals.warn_of_doubts(Path("this session"))

    def __enter__(self) -> "LiveRelevance":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, trial: _Trial, onset_ms: float) -> None:
        trial.onset_ms = onset_ms
        if trial.reading:
            trial.reading.start(onset_ms)

    def _under_way(self) -> _Trial:
        if self._trial is None:
            raise RuntimeError("No trial is under way. Call begin_trial first.")
        return self._trial

    def _delivered(self, update: Update) -> Update:
        if self._delivery:
            self._delivery.put(update)
        return update


def _as_rows(samples: Any, trial: _Trial) -> Floats:
    """A copy of shape (samples, columns). A trial's first samples settle its columns."""
    given = (samples.dtype.names or ()) if isinstance(samples, np.ndarray) else samples
    names = ["time_ms", *(name for name in _GAZE_COLUMNS if name in given)]
    eyes = [(f"{prefix}x" in names, f"{prefix}y" in names) for prefix in _PREFIXES]
    if "time_ms" not in given or (True, True) not in eyes or any(x != y for x, y in eyes):
        raise InputError(
            "The samples lack a time or a position. Name their columns time_ms, x and y, or for "
            "two eyes left_x, left_y, right_x and right_y."
        )
    if trial.columns and names != trial.columns:
        raise InputError(
            f"The samples have {', '.join(names)}, and this trial's first had "
            f"{', '.join(trial.columns)}. Keep the columns, with NaN for what is lost."
        )
    try:
        rows = np.column_stack([np.asarray(samples[name], np.float64) for name in names])
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The samples are not columns of numbers, all of one length ({error}). "
            "Give NaN for what is lost."
        ) from None
    last_ms = trial.samples[-1][-1, 0] if trial.samples else -math.inf
    if not (np.isfinite(rows[:, 0]).all() and (np.diff(rows[:, 0], prepend=last_ms) >= 0).all()):
        raise InputError(
            f"A sample of trial {trial.blank.trial!r} has no time, or an earlier one than the "
            "sample before. Give each sample once, in order."
        )
    trial.columns = names
    return rows

"""From the gaze of a trial under way to its partial updates."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.analysis.fixations.provisional import ProvisionalDetector
from relgaze.analysis.lines.assignment import place
from relgaze.analysis.lines.layout import layouts_by_trial
from relgaze.data.arrays import Floats
from relgaze.data.screen import Screen
from relgaze.models.partial import PartialTrialModel
from relgaze.workflows.config import Config
from relgaze.workflows.live.partial_estimates import ScreenEstimator
from relgaze.workflows.live.updates import Update

INTERVAL_MS = 100.0
"""The gaze from one update to the next: half a fixation."""

# Only the latest fixations are placed again, so that an update costs no more late in a trial.
_REVISED_FIXATIONS = 20
# Earlier ones, which show the drift.
_CONTEXT_FIXATIONS = 12


class Reading:
    """One trial's gaze. Each update is `blank`, with its `time_ms` and `sentences` filled in."""

    def __init__(
        self,
        blank: Update,
        words: pd.DataFrame,
        model: PartialTrialModel,
        screen: Screen,
        config: Config,
    ) -> None:
        self._blank, self._config = blank, config
        self._estimator = ScreenEstimator(model, words, config.measures)
        self._layout = layouts_by_trial(words.assign(trial="")).get("")
        self._detector = ProvisionalDetector(screen, config.fixations)
        self._onset_ms = self._due_ms = self._words_from_ms = math.inf
        self._waiting: list[Floats] = []
        self._settled: Floats = np.empty((0, 4))
        self._word: Floats = np.empty(0)

    def start(self, onset_ms: float, words_from_ms: float = -math.inf) -> None:
        """The text has appeared. A fixation that starts before `words_from_ms` gets no word."""
        self._onset_ms, self._words_from_ms = onset_ms, words_from_ms
        self._due_ms = onset_ms + INTERVAL_MS

    def push(self, samples: Floats, columns: Sequence[str]) -> Update | None:
        """Take (samples, columns), with the time first. Returns an update if one is due."""
        samples = samples[samples[:, 0] >= self._onset_ms]
        if not len(samples):
            return None
        self._waiting.append(samples)
        now_ms = float(samples[-1, 0])
        if now_ms < self._due_ms or self._layout is None:
            return None
        self._due_ms += INTERVAL_MS * ((now_ms - self._due_ms) // INTERVAL_MS + 1)

        waiting, self._waiting = np.concatenate(self._waiting).T.copy(), []
        found = self._detector.push(dict(zip(columns, waiting, strict=True)))
        settled, guessed = (some[some[:, 0] >= self._words_from_ms] for some in found)
        n_placed = len(self._settled)
        self._settled = np.concatenate([self._settled, settled])
        start_ms, end_ms, x, y = np.concatenate([self._settled, guessed]).T

        kept = max(min(len(x) - _REVISED_FIXATIONS, n_placed), 0)
        first = max(kept - _CONTEXT_FIXATIONS, 0)
        if len(x):
            placed = place(x[first:], y[first:], self._layout, self._config.lines)
            self._word = np.concatenate([self._word[:kept], placed.word[kept - first :]])
        sentences = self._estimator.estimate(self._word[: len(x)], end_ms - start_ms)
        return replace(self._blank, time_ms=round(now_ms - self._onset_ms, 3), sentences=sentences)

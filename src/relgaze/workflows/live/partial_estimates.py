"""From the fixations so far, with their words, to each sentence's probabilities."""

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import numeric_columns
from relgaze.analysis.measures import MeasureSettings
from relgaze.analysis.measures.groups import changes
from relgaze.analysis.measures.text import describe_text
from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.base import in_display_order
from relgaze.models.partial import PartialTrialModel, VisitsSoFar
from relgaze.workflows.live.updates import SentenceEstimate, Update
from relgaze.workflows.model_file import TrainedModel

NO_PARTIAL_MODEL = (
    "This model judges only trials that have ended. For estimates during a trial, use the built-in "
    "model, or one that 'relgaze train' has fitted to labelled sentences."
)


class ScreenEstimator:
    """Judges the sentences of one screen. It is set up from tables, and then takes only arrays."""

    def __init__(
        self, model: PartialTrialModel, words: pd.DataFrame, settings: MeasureSettings | None
    ) -> None:
        text = describe_text(words.assign(trial=""), settings)
        sentences = text.table.iloc[text.sentences.first_index()]
        numbers, lines = numeric_columns(sentences, ["sentence", "line"], "words")
        downward = np.lexsort((text.sentences.first_index(), lines))
        self._model = model
        self._word_numbers, self._word_in_sentence = text.number, text.word_in_sentence
        # The model knows a sentence by its place on the screen. The last entry serves -1.
        self._place = np.append(np.argsort(downward), -1)[text.sentence]
        self._lengths = text.sentences.count()[downward]
        self._names = np.nan_to_num([numbers, lines]).astype(int)[:, downward].tolist()
        classes = model.classes_.tolist()
        self._classes = in_display_order(classes)
        self._columns = [classes.index(name) for name in self._classes]

    def estimate(self, word: Floats, duration_ms: Floats) -> tuple[SentenceEstimate, ...]:
        """Given each fixation's word number, NaN for none, and its duration, in time order."""
        if not len(self._lengths):
            return ()
        visits = self._visits(word, duration_ms)
        probabilities = self._model.predict_proba(visits, self._lengths)[:, self._columns]
        if not np.isfinite(probabilities).all():
            raise InputError("The model gives no probabilities for this gaze. Train it again.")
        counts = np.bincount(visits.sentence, minlength=len(self._lengths)).tolist()
        rows = (dict(zip(self._classes, row, strict=True)) for row in probabilities.tolist())
        return tuple(map(SentenceEstimate, *self._names, counts, rows))

    def _visits(self, word: Floats, duration_ms: Floats) -> VisitsSoFar:
        """As in `analysis.visits`: a fixation on no word ends a visit."""
        at = np.searchsorted(self._word_numbers, word).clip(max=len(self._word_numbers) - 1)
        at = np.where(self._word_numbers[at] == word, at, -1)
        begins = changes(at)
        visit, at = np.cumsum(begins) - 1, at[begins]
        kept = (at >= 0) & (self._place[at] >= 0)
        return VisitsSoFar(
            sentence=self._place[at[kept]],
            word_in_sentence=self._word_in_sentence[at[kept]],
            fixation_count=np.bincount(visit)[kept],
            visit_ms=np.bincount(visit, duration_ms)[kept].astype(np.float64),
        )


def estimate_course(
    fixations: pd.DataFrame,
    words: pd.DataFrame,
    model: TrainedModel,
    settings: MeasureSettings | None = None,
    onset_ms: float | None = None,
) -> list[Update]:
    """The estimate as each fixation of one stored trial ends, from that and the earlier ones.

    Args:
        fixations: `start_ms, end_ms, word`, as in results/fixations.csv.
        words: the trial's words table.
        onset_ms: when the text appeared. By default, the first fixation's start.
    """
    if model.partial is None:
        raise InputError(NO_PARTIAL_MODEL)
    trial = the_trial(fixations, words) or "1"
    if "accepted" in fixations:
        fixations = fixations[fixations["accepted"].astype(bool)]
    if fixations.empty:
        return []
    columns = numeric_columns(fixations, ["start_ms", "end_ms", "word"], "fixations")
    start_ms, end_ms, word = columns[:, np.argsort(columns[0], kind="stable")]
    if not (end_ms >= start_ms).all():
        raise InputError("A fixation lacks a time, or ends before it starts. Correct or delete it.")
    estimator = ScreenEstimator(model.partial, words, settings)
    times_ms = (end_ms - (start_ms[0] if onset_ms is None else onset_ms)).round(3).tolist()
    duration_ms = end_ms - start_ms
    return [
        Update(trial=trial, time_ms=ms, sentences=estimator.estimate(word[:n], duration_ms[:n]))
        for n, ms in enumerate(times_ms, start=1)
    ]


def the_trial(*tables: pd.DataFrame) -> str | None:
    """The name that these tables give their one trial, if any."""
    named = (table["trial"].dropna().unique() for table in tables if "trial" in table)
    names = list(dict.fromkeys(str(name) for some in named for name in some))
    if len(names) > 1:
        raise InputError(
            f"These tables hold several trials, such as {names[0]!r} and {names[1]!r}. "
            "Give the rows of one."
        )
    return names[0] if names else None

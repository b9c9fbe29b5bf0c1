"""A finished trial's update, made by the very stages and model that `relgaze predict` runs."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from relgaze.analysis.fixations.scale import UnknownScaleWarning
from relgaze.analysis.quality import measure_quality
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.base import in_display_order
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.workflows.analyzing.selection import select_trials
from relgaze.workflows.analyzing.stages import RecordingTables
from relgaze.workflows.config import Config
from relgaze.workflows.live.updates import SentenceEstimate, Update, in_words
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance.suitability import doubts, judges_whole_trials
from relgaze.workflows.sources import Source
from relgaze.workflows.sources.study_batch import batch_of_tables


class FinalEstimator:
    """Judges one reader's trials in turn. A model may compare each with the earlier ones."""

    def __init__(self, model: TrainedModel, config: Config, participant: str | None) -> None:
        self._model, self._config, self._participant = model, config, participant
        self._earlier: SequenceBatch | None = None
        self._unread: list[pd.DataFrame] = []
        self._n_recordings = 0

    def add(self, recording: Recording) -> tuple[SequenceBatch, int] | None:
        """Remember a recording's complete trials, if any has gaze on its text.

        Returns all that is remembered, and the position of the first new sequence.
        """
        self._n_recordings += 1
        # No model reads the signal's quality, which takes long to measure.
        known = {"quality": measure_quality(Recording("none"), Screen())}
        read = partial(self._named, RecordingTables(recording, self._config, known=known))
        with warnings.catch_warnings():
            # The detector of the samples as they arrived has said so.
            warnings.simplefilter("ignore", UnknownScaleWarning)
            if recording.words.empty or (sharing := read("sharing")).empty:
                return None
        selection = select_trials(read("trials"))
        with_gaze = {*read("visits")["trial"], *sharing["trial"][sharing["noisy"]]}
        if with_gaze.isdisjoint(selection.kept["trial"]):
            return None
        whole_trials, features = judges_whole_trials(self._model), self._model.features
        found = batch_of_tables(Path(), read, selection, whole_trials, features=features)
        self._earlier = _joined(self._earlier, found.batch)
        self._unread.append(found.unread)
        return self._earlier, len(self._earlier) - len(found.batch)

    def judge(self, final: Update, recording: Recording) -> Update:
        """`final` with the sentences of the recording's one trial, or else with an error."""
        if final.status != "complete":
            return final
        try:
            return replace(final, sentences=self._sentences(recording))
        except Exception as error:
            return replace(final, error=in_words(error))

    def warn_of_doubts(self, where: Path) -> None:
        """Warn as `relgaze predict` would, as of gaze unlike what the model was trained on."""
        if (batch := self._earlier) is not None:
            unread = pd.concat(self._unread, ignore_index=True)
            source = Source(where.name, where, "", batch, batch.whole_trials, unread)
            for doubt in doubts(source, self._model, self._model.model.classes_.tolist()):
                warnings.warn(doubt, InputWarning, stacklevel=3)

    def _named(self, tables: RecordingTables, name: str) -> pd.DataFrame:
        """Return a table with the ids that a study would add. Two recordings may use one name."""
        table = tables[name].drop(columns=["excluded", "exclusion"], errors="ignore")
        trials = f"{self._n_recordings}/" + table["trial"].astype(str)
        return table.assign(participant=self._participant or "reader", trial=trials)

    def _sentences(self, recording: Recording) -> tuple[SentenceEstimate, ...]:
        if not (added := self.add(recording)):
            return ()
        batch, first = added
        classes = self._model.model.classes_.tolist()
        shown = {name: classes.index(name) for name in in_display_order(classes)}
        rows = predict_blind(self._model.model, batch)[first:].tolist()
        estimates = map(
            SentenceEstimate,
            batch.index["sentence"].iloc[first:].tolist(),
            batch.index["line"].iloc[first:].tolist(),
            batch.lengths[first:].tolist(),
            [{name: row[column] for name, column in shown.items()} for row in rows],
        )
        return tuple(sorted(estimates, key=lambda estimate: estimate.line))


def _joined(earlier: SequenceBatch | None, batch: SequenceBatch) -> SequenceBatch:
    if earlier is None or earlier.whole_trials != batch.whole_trials:
        return batch
    return SequenceBatch.concat([earlier, batch])

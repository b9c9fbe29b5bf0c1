"""The chance that a reader liked a title, from their gaze and a model that never saw that pick."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.linear_correction import in_classes
from relgaze.models.named import model_class
from relgaze.workflows.builtin import load_builtin
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.recommend.evidence import Evidence
from relgaze.workflows.relevance.provenance import count_trained_on
from relgaze.workflows.relevance.suitability import judges_whole_trials

OWN_MODEL = "competition"
"""What is fitted to a study's own picks, once for each fold: it takes a fraction of a second."""

FEWEST_SCREENS = 20
"""With picks and gaze, to train on. With fewer, the built-in model is used."""


class GazeJudge:
    """Judges gaze with the model `given`, or else the study's own or the built-in one."""

    def __init__(self, evidence: Evidence, given: TrainedModel | None = None) -> None:
        if given:
            _require_suitable(given)
        self._evidence, self._given = evidence, given
        self._builtin: TrainedModel | None = None
        self._fitted: dict[bytes, RelevanceModel] = {}
        self._judged: dict[tuple[str, int], pd.Series] = {}

    def chances(self, user: str, hidden: NDArray[np.bool_]) -> pd.Series:
        """For each of the user's rows of the history, NaN where they did not look.

        Args:
            hidden: (history,). The rows whose picks the model must not learn from.
        """
        own = self._evidence.of(user)
        if (own["sequence"] < 0).all():
            return pd.Series(np.nan, own.index)
        model = self._model(hidden)
        if (key := (user, id(model))) not in self._judged:
            batch, places = self.gaze_of(user)
            known = in_classes(predict_blind(model, batch), model.classes_, ["I", "R"])[:, 1]
            by_row = own["sequence"].map(pd.Series(known, places))
            self._judged[key] = _at_rate(by_row, self._evidence.base_rate)
        return self._judged[key]

    def gaze_of(self, user: str) -> tuple[SequenceBatch, NDArray[np.intp]]:
        """The user's sequences, and their places among everyone's."""
        gaze = self._evidence.gaze
        assert gaze is not None
        places = np.flatnonzero(gaze.index["participant"] == user)
        return gaze.take(places), places

    def ready_made(self, hidden: NDArray[np.bool_]) -> TrainedModel | None:
        """The model that is used while these picks are hidden, unless one is fitted."""
        if self._given:
            return self._given
        taught = self._taught(hidden)
        if len(taught.groupby(["user", "screen"])) >= FEWEST_SCREENS and taught["liked"].std() > 0:
            return None
        self._builtin = self._builtin or load_builtin()
        return self._builtin

    def was_trained_on(self, user: str) -> bool:
        """Whether the given model knows some of this user's picks already."""
        if not self._given or (self._evidence.of(user)["sequence"] < 0).all():
            return False
        return count_trained_on(self.gaze_of(user)[0], self._given.origins)[0] > 0

    def _taught(self, hidden: NDArray[np.bool_]) -> pd.DataFrame:
        history = self._evidence.history
        return history[~hidden & history["liked"].notna() & (history["sequence"] >= 0)]

    def _model(self, hidden: NDArray[np.bool_]) -> RelevanceModel:
        if trained := self.ready_made(hidden):
            return trained.model
        taught = self._taught(hidden).sort_values("sequence")
        if (key := taught.index.to_numpy().tobytes()) not in self._fitted:
            assert self._evidence.gaze is not None
            batch = self._evidence.gaze.take(taught["sequence"].to_numpy())
            labelled = batch.index.assign(label=np.where(taught["liked"] == 1, "R", "I"))
            self._fitted[key] = model_class(OWN_MODEL)().fit(replace(batch, index=labelled))
        return self._fitted[key]


def _at_rate(chances: pd.Series, base_rate: float) -> pd.Series:
    """Shift the odds, so that a model from a task with more relevant lines does not like all."""
    bounded = chances.clip(1e-4, 1 - 1e-4)
    return pd.Series(expit(logit(bounded) - logit(bounded.mean()) + logit(base_rate)))


def _require_suitable(trained: TrainedModel) -> None:
    classes = trained.model.classes_.tolist()
    if judges_whole_trials(trained) or not {"I"} < set(classes) <= {"I", "R", "C"}:
        unit = "whole screens" if judges_whole_trials(trained) else "sentences"
        raise InputError(
            f"The model of --using judges {unit} as {', '.join(classes)}. Recommending needs one "
            "that judges sentences as I, and R or C. Give such a model, or leave out --using."
        )

"""How well a trial's condition is told from its gaze, by the HMM and by two baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.scoring import Comparison, Estimate, score_models
from relgaze.models.states.emissions import DIRECTIONS, column, directions, paced_durations

MODELS = {
    "majority": "The conditions' frequencies",
    "logistic": "Logistic regression on averages",
    "dhmm": "Discriminative HMM",
}
_SCORES = ("accuracy", "balanced_accuracy", "perplexity")


@dataclass(frozen=True, eq=False)
class Prediction:
    """Held-out results for each of MODELS.

    Attributes:
        probabilities: (trials, conditions).
        n_states: the HMM's in each fold, chosen from that fold's training trials alone.
    """

    probabilities: Mapping[str, Floats]
    scores: Mapping[str, Mapping[str, Estimate]]
    comparisons: Sequence[Comparison]
    n_states: Sequence[int]

    @classmethod
    def of(
        cls,
        probabilities: Mapping[str, Floats],
        conditions: Ints,
        groups: Ints,
        n_states: Sequence[int],
    ) -> "Prediction":
        """Score the probabilities, with intervals that resample `groups`."""
        classes = [str(number) for number in np.unique(conditions)]
        outcomes = {name: Outcomes.of(classes, conditions, probabilities[name]) for name in MODELS}
        scores, comparisons = score_models(outcomes, [groups])
        shown = {model: {name: of[name] for name in _SCORES} for model, of in scores.items()}
        return cls(probabilities, shown, comparisons, n_states)

    def to_dict(self) -> dict[str, Any]:
        models = {
            model: {
                **{name: estimate.value for name, estimate in scores.items()},
                "intervals": {name: estimate.interval for name, estimate in scores.items()},
            }
            for model, scores in self.scores.items()
        }
        comparisons = [asdict(each) for each in self.comparisons]
        return {"models": models, "comparisons": comparisons, "n_states_by_fold": self.n_states}


def baselines(
    train: SequenceBatch, conditions: Ints, test: SequenceBatch, pace: pd.Series
) -> dict[str, Floats]:
    """Predict (test trials, conditions) by the baselines `majority` and `logistic`."""
    logistic = make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression(max_iter=1000)
    ).fit(_averages(train, pace), conditions)
    return {
        "majority": np.tile(np.bincount(conditions) / len(conditions), (len(test), 1)),
        "logistic": logistic.predict_proba(_averages(test, pace)),
    }


def _averages(trials: SequenceBatch, pace: pd.Series) -> Floats:
    """Return the means of what the HMM sees, and the length, which it sees too.

    The shape is (trials, features).
    """
    direction = directions(trials)
    values = [
        np.log(paced_durations(trials, pace)),
        np.log1p(column(trials, "saccade_words")),
        column(trials, "seen_before"),
        *(np.where(np.isnan(direction), np.nan, direction == at) for at in range(len(DIRECTIONS))),
    ]
    means = pd.DataFrame(np.column_stack(values)).groupby(trials.owners).mean()
    return np.column_stack([means, np.log(trials.lengths)])

"""From each model's held-out outcomes to scores with intervals, and tests between the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.resampling import (
    bootstrap_weights,
    holm,
    percentile_interval,
    sign_flip_p,
)


@dataclass(frozen=True)
class Estimate:
    """A score on all held-out sentences, and its 95% interval."""

    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """One model's score minus another's. `p_holm` allows for all the pairs that were compared."""

    difference: float
    interval: tuple[float, float]
    p: float
    p_holm: float


@dataclass(frozen=True)
class Comparison:
    """`model` minus `against`, on the same sentences."""

    model: str
    against: str
    accuracy: Difference
    log_loss: Difference


def score_models(
    outcomes: Mapping[str, Outcomes], groups: Sequence[Ints]
) -> tuple[dict[str, dict[str, Estimate]], list[Comparison]]:
    """Each model's estimates by the score's name, and each model against every earlier one."""
    values = {name: of.scores(np.ones(len(of.labels))) for name, of in outcomes.items()}
    # All models meet the same draws, so that replicates can be subtracted in pairs.
    replicates = {
        name: pd.DataFrame([of.scores(weights) for weights in bootstrap_weights(groups)])
        for name, of in outcomes.items()
    }
    estimates = {
        name: {
            score: Estimate(value, percentile_interval(replicates[name][score].to_numpy()))
            for score, value in scores.items()
        }
        for name, scores in values.items()
    }
    pairs = [(later, earlier) for earlier, later in combinations(outcomes, 2)]

    def differences(score: str, by_sentence: str) -> list[Difference]:
        terms = {name: getattr(of, by_sentence) for name, of in outcomes.items()}
        p_values = [sign_flip_p(terms[a] - terms[b], groups) for a, b in pairs]
        return [
            Difference(
                values[a][score] - values[b][score],
                percentile_interval((replicates[a][score] - replicates[b][score]).to_numpy()),
                p,
                p_holm,
            )
            for (a, b), p, p_holm in zip(pairs, p_values, holm(p_values), strict=True)
        ]

    tests = zip(
        pairs, differences("accuracy", "correct"), differences("log_loss", "log_loss"), strict=True
    )
    return estimates, [Comparison(*pair, accuracy, loss) for pair, accuracy, loss in tests]

"""From each model's held-out outcomes to scores with intervals, and tests between the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.models.evaluation.metrics import Mean, Outcomes
from relgaze.models.evaluation.resampling import (
    bootstrap_weights,
    holm,
    percentile_interval,
    sign_flip_p,
)

# Draws are scored together, in blocks of about this many weights.
_BLOCK = 250_000
_TESTED = ("accuracy", "log_loss", "balanced_log_loss", "ranked_first_by_item")


@dataclass(frozen=True)
class Estimate:
    """A score on all held-out sentences, and its 95% interval."""

    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """One model's score minus another's. `p_holm` allows for all the pairs of its family."""

    difference: float
    interval: tuple[float, float]
    p: float
    p_holm: float


@dataclass(frozen=True)
class Comparison:
    """The scores of `model` minus those of `against`, on the same sentences.

    A score that they lack is None.
    """

    model: str
    against: str
    accuracy: Difference
    log_loss: Difference
    balanced_log_loss: Difference | None = None
    ranked_first_by_item: Difference | None = None


def score_models(
    outcomes: Mapping[str, Outcomes], groups: Sequence[Ints], baselines: Sequence[str] = ()
) -> tuple[dict[str, dict[str, Estimate]], list[Comparison]]:
    """Return each model's estimates by the score's name, and the comparisons of pairs.

    Each model is set against every earlier one, and those pairs are one family of tests. The
    `baselines` stand apart: each model's pairs with them are a family of their own.
    """
    values = {name: of.scores(np.ones(len(of.labels))) for name, of in outcomes.items()}
    replicates = _replicates(outcomes, groups)
    estimates = {
        name: {
            score: Estimate(value, percentile_interval(replicates[name][score]))
            for score, value in scores.items()
        }
        for name, scores in values.items()
    }

    def differences(score: str, pairs: Sequence[tuple[str, str]]) -> list[Difference | None]:
        terms = {
            name: mean.terms * mean.weights
            for name, of in outcomes.items()
            if isinstance(mean := of.measures.get(score), Mean)
        }
        if not terms:
            return [None] * len(pairs)
        p_values = [sign_flip_p(terms[a] - terms[b], groups) for a, b in pairs]
        return [
            Difference(
                values[a][score] - values[b][score],
                percentile_interval(replicates[a][score] - replicates[b][score]),
                p,
                p_holm,
            )
            for (a, b), p, p_holm in zip(pairs, p_values, holm(p_values), strict=True)
        ]

    models = [name for name in outcomes if name not in baselines]
    families = [[(later, earlier) for earlier, later in combinations(models, 2)]]
    families += [[(name, baseline) for baseline in baselines] for name in models]
    return estimates, [
        Comparison(*pair, *tests)
        for pairs in families
        for pair, *tests in zip(pairs, *(differences(s, pairs) for s in _TESTED), strict=True)
    ]


def _replicates(
    outcomes: Mapping[str, Outcomes], groups: Sequence[Ints]
) -> dict[str, dict[str, Floats]]:
    """Score the models on the same bootstrap draws, so that replicates subtract in pairs."""
    draws, size = bootstrap_weights(groups), max(1, _BLOCK // len(groups[0]))
    blocks: dict[str, list[dict[str, Floats]]] = {name: [] for name in outcomes}
    while len(block := np.array(list(islice(draws, size)), order="F")):
        for name, of in outcomes.items():
            blocks[name].append(of.under(block))
    return {
        name: {score: np.concatenate([each[score] for each in own]) for score in own[0]}
        for name, own in blocks.items()
    }

"""Which cues moved each of a model's predictions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.cues import CUES
from relgaze.models.features.dwell import own_features

_MOST_NAMED = 3
_SMALLEST_NAMED = 0.05
_SMALLEST_PROBABILITY = 1e-9


def explain(
    predict: Callable[[SequenceBatch], Floats], batch: SequenceBatch, predicted: Ints
) -> pd.DataFrame:
    """Withhold each cue in turn, and see how far the odds of the predicted class change.

    Args:
        predict: gives a batch's probabilities, (sequences, classes).
        predicted: (sequences,). Positions among those classes.

    Returns:
        A row for each sequence. `effect_CUE` is by how much the cue raised the log odds, beside its
        usual value on the whole screen, and `explanation` names the largest. A cue that the model
        does not read has no column.
    """

    def log_odds(withheld: str | None) -> Floats:
        chances = predict(replace(batch, withheld=withheld))[np.arange(len(batch)), predicted]
        return logit(chances.clip(_SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))

    as_it_is = log_odds(None)
    effects = pd.DataFrame({cue: as_it_is - log_odds(cue) for cue in (*CUES, *own_features(batch))})
    effects = effects.loc[:, (effects != 0).any()]
    words = [_in_words(list(effects), row) for row in effects.to_numpy()]
    return effects.add_prefix("effect_").assign(explanation=words)


def _in_words(cues: Sequence[str], effects: Floats) -> str:
    """Put the cues' effects in words, such as "for: ending, dwell; against: length"."""
    largest = [at for at in np.argsort(-np.abs(effects)) if abs(effects[at]) >= _SMALLEST_NAMED]
    sides = {
        side: ", ".join(cues[at] for at in largest[:_MOST_NAMED] if sign * effects[at] > 0)
        for side, sign in (("for", 1), ("against", -1))
    }
    said = "; ".join(f"{side}: {named}" for side, named in sides.items() if named)
    return said or "no cue stands out, so the usual class"

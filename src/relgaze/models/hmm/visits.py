"""What the relevance HMMs see of each visit to a word, and the family of each feature.

No feature tells which screen was shown. A sentence's length is left out as such, because a
model learns the lengths of the training questions' answers, which says nothing of new ones.
"""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch

# Model files depend on these, and on their order. Another set needs another model name.
FAMILY_OF_FEATURE = {
    "visit_ms": "lognormal",
    "trial_time_share": "lognormal",
    "saccade_in_px": "lognormal",
    "saccade_out_px": "lognormal",
    "regression_time_ms": "duration",
    "regressions_from_ms": "duration",
    "in_first_sentence_pass": "bernoulli",
    "regression_from_next_word": "bernoulli",
    "refixations": "poisson",
    "place_in_sentence": "gaussian",
    "enters_sentence": "bernoulli",
    "earlier_passes": "poisson",
    "visits_to_trial_end": "duration",
}

BATCH_FEATURES = (
    *list(FAMILY_OF_FEATURE)[:8],
    "fixation_count",
    "word_in_sentence",
    "sentence_length",
)
"""The batch's features from which those are made."""

# A trial's last visit has no saccade out.
_END_CUES = ("saccade_out_px", "visits_to_trial_end")


def visit_families(end_cues: bool = True) -> dict[str, str]:
    """The family of each feature. Without `end_cues`, of those that do not tell a trial's end."""
    return {
        name: family
        for name, family in FAMILY_OF_FEATURE.items()
        if end_cues or name not in _END_CUES
    }


def visit_sequences(batch: SequenceBatch, end_cues: bool = True) -> list[Floats]:
    """(length, features) for each sentence, with the columns of `visit_families`."""
    visits = pd.DataFrame(batch.columns(BATCH_FEATURES), columns=BATCH_FEATURES)
    steps = pd.Series(batch.steps)
    sentences = np.repeat(np.arange(len(batch)), batch.lengths)
    trials = np.repeat(batch.trial_numbers, batch.lengths)

    enters = steps.groupby(sentences).diff().ne(1)
    visits = visits.assign(
        refixations=visits["fixation_count"].clip(1, 1e6).round() - 1,
        place_in_sentence=(visits["word_in_sentence"] / visits["sentence_length"]).clip(0, 1),
        enters_sentence=enters,
        earlier_passes=enters.groupby(sentences).cumsum() - 1,
        visits_to_trial_end=steps.groupby(trials).transform("max") - steps,
    )
    # A length or a share can be rounded to zero, and then has no log.
    logged = [name for name, family in FAMILY_OF_FEATURE.items() if family == "lognormal"]
    visits[logged] = visits[logged].where(visits[logged] > 0)
    return np.split(
        visits[list(visit_families(end_cues))].to_numpy(np.float64), batch.offsets[1:-1]
    )

"""What the relevance HMMs see of each visit to a word, and the family of each feature.

No feature tells which screen was shown. A sentence's length is left out as such, because a
model learns the lengths of the training questions' answers, which says nothing of new ones.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.features.cues import is_withheld
from relgaze.models.features.visits import Visits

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
    """Return the family of each feature.

    Without `end_cues`, of those that do not tell a trial's end.
    """
    return {
        name: family
        for name, family in FAMILY_OF_FEATURE.items()
        if end_cues or name not in _END_CUES
    }


def visit_sequences(batch: SequenceBatch, end_cues: bool = True) -> list[Floats]:
    """Return a (length, features) array for each sentence, with columns as `visit_families`.

    An empty sequence has one row, which is all missing.
    """
    visits = Visits.of(batch, BATCH_FEATURES)
    given = visits.columns
    columns = {
        **given,
        "refixations": given["fixation_count"].clip(1, 1e6).round() - 1,
        "enters_sentence": visits.begins_pass,
        "earlier_passes": pd.Series(visits.begins_pass).groupby(visits.sentence).cumsum() - 1,
        "visits_to_trial_end": visits.most_in_trial(visits.step) - visits.step,
    }
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        columns["place_in_sentence"] = (visits.word / visits.length).clip(0, 1)
    families = visit_families(end_cues)
    names = tuple(families)
    values = np.array([columns[name] for name in names], np.float64).T
    values = values[np.argsort(visits.sentence, kind="stable")]
    # A length or a share can be rounded to zero, and then has no log.
    values[(values <= 0) & [family == "lognormal" for family in families.values()]] = np.nan
    values[:, is_withheld(batch, names)] = np.nan
    return replace(batch, values=values, feature_names=names).sequences()

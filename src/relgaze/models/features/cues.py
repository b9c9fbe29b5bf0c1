"""Cues: the features of all models, gathered into the few things that a person would name.

Features of one cue rise and fall together, so only the cue as a whole has a clear effect.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from relgaze.data.arrays import Bools
from relgaze.data.features import OWN_PREFIX
from relgaze.data.sequences import SequenceBatch

# A feature belongs to the first cue whose pattern is found in its name.
CUES = {
    "ending": r"^end(_|ing)|to_(trial_)?end|(is|the|to|on|has)_last|last_visits|final|recent|later",
    "neighbours": r"^(depth|skipped)_(above|below)|^(previous|next)_(?!fixation)",
    "pupil": r"pupil",
    "rereading": r"regress|revisit|refix|reread|looks_back|return|total_passes|second_sen",
    "pace": r"saccade|duration|stride|pace|fixation_(ms|time)|forward_length|reading_share|launch",
    "coverage": r"coverage|furthest|_place|place_in|half|words|most|depth|deep|advances|ing_px",
    "dwell": r"dwell|time|visit|longest_pass|glance|fixation_count|focus",
    "length": r"^length",
    "place": r"^place",
    "overlap": r"^overlap",
    "order": r"onset|entr|enter|exits|_(in|out)$|back|pass|seen|detour|vertical",
}
"""docs/methods/features.md says what each stands for."""


@cache
def cue_of(feature: str) -> str:
    """Name the cue that a feature belongs to. A user's own column is a cue by itself."""
    if feature.startswith(OWN_PREFIX):
        return feature
    name = feature.removesuffix("_in_trial")
    return next((cue for cue, pattern in CUES.items() if re.search(pattern, name)), "order")


def is_withheld(batch: SequenceBatch, features: Iterable[str]) -> Bools:
    """Tell which (features,) get their usual value, since the batch withholds their cue."""
    return np.array([cue_of(name) == batch.withheld for name in features], bool)

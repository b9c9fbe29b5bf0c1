"""What may have gone with the messages that a tracker dropped because they came too fast."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.readers.eyelink.transcript import RecordingBlock

_LOST = re.compile(r"ERROR MESSAGES LOST\s*(\d{0,9})")
_HOLDS_DATA = re.compile(r"IAREA|REGION CHAR|TRIAL_VAR")
_TRIALS_NAMED = 10


def doubt_of_lost_messages(
    messages: pd.DataFrame, trials: pd.DataFrame, blocks: Sequence[RecordingBlock]
) -> str | None:
    """Describe the loss as the rest of a sentence about the file, unless it did no harm.

    It did none if each block has its own trial, and no box or variable was being sent.
    """
    texts = messages["text"].tolist()
    lost = {at: int(hit[1] or 1) for at, text in enumerate(texts) if (hit := _LOST.match(text))}
    if not lost:
        return None
    neighbours = (text for at in lost for text in texts[max(at - 1, 0) : at + 2])
    if _has_trial_for_each(blocks, trials):
        if not any(map(_HOLDS_DATA.search, neighbours)):
            return None
        harm = "Trial {} may lack word boxes or variables. Check them, or give a words table."
    else:
        harm = (
            "Trial {} may have been joined with the next, or lack word boxes or variables. If a "
            "trial is missing, set readers.trials.start to another message that each trial has."
        )
    times_ms = messages["time_ms"].to_numpy()[list(lost)]
    begun = np.searchsorted(trials["start_ms"], times_ms, side="right") - 1
    names = [repr(name) for name in trials["trial"].iloc[np.unique(begun.clip(min=0))]]
    listed = ", ".join(names[:_TRIALS_NAMED]) + ", ..." * (len(names) > _TRIALS_NAMED)
    return (
        f"says that the tracker lost {sum(lost.values()):,} of its messages (MESSAGES LOST, first "
        f"at {times_ms[0]:.0f} ms). {harm.format(listed)}"
    )


def _has_trial_for_each(blocks: Sequence[RecordingBlock], trials: pd.DataFrame) -> bool:
    """Tell whether there are several blocks, and just one trial began for each."""
    begun = np.searchsorted(trials["start_ms"], [block.end_ms for block in blocks])
    return len(blocks) > 1 and bool((np.diff(begun, prepend=0) == 1).all())

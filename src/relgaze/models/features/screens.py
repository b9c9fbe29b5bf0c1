"""One row of numbers for each trial that is labelled as a whole."""

import numpy as np
import pandas as pd

from relgaze.data.features import SCREEN_MEASURES
from relgaze.data.sequences import SequenceBatch

SCREEN_BATCH_FEATURES = ("visit_ms", "fixation_count")
"""The batch's features without which there is no summary."""

SCREEN_END_CUES = ("end_depth", "end_slowing", "end_reading_share", "end_vertical_share")
"""The summaries that exist only because the trial ended."""


def screen_summaries(batch: SequenceBatch) -> pd.DataFrame:
    """Summarise each screen, as (sequences, summaries).

    A summary is NaN where the batch lacks what it needs.

    None depends on another trial, and none grows with the length of the text.
    """
    optional = ("pupil_max", *SCREEN_MEASURES)
    present = (*SCREEN_BATCH_FEATURES, *(name for name in optional if name in batch.feature_names))
    means = pd.DataFrame(batch.means(present), columns=present)
    means = means.reindex(columns=[*SCREEN_BATCH_FEATURES, *optional])
    screen = means.clip(lower=0)
    fixation_ms = screen["visit_ms"] / screen["fixation_count"].clip(lower=1)
    return pd.DataFrame(
        {
            "time": np.log1p(screen["ms_per_line"]),
            "fixation_time": np.log1p(screen["typical_fixation_ms"].fillna(fixation_ms)),
            "reading_share": screen["reading_share"],
            "forward_length": np.log1p(screen["forward_letters"]),
            "regression_share": screen["regression_share"],
            "vertical_share": screen["vertical_share"],
            "coverage": screen["coverage"],
            "rereading": np.sqrt(screen["rereading_share"]),
            "focus": np.log1p(screen["peak_ms_per_line"]) - np.log1p(screen["ms_per_line"]),
            "pupil": means["pupil_max"],
            "end_depth": screen["end_depth"],
            "end_slowing": np.log1p(screen["end_fixation_ms"])
            - np.log1p(screen["typical_fixation_ms"]),
            "end_reading_share": screen["end_reading_share"],
            "end_vertical_share": screen["end_vertical_share"],
        }
    )

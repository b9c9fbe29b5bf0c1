"""How each sentence was read."""

import numpy as np
import pandas as pd

from relgaze.data.sequences import SequenceBatch

BATCH_FEATURES = ("visit_ms", "fixation_count", "word_in_sentence", "sentence_length")
END_CUES = ("is_last", "visits_to_end")


def sentence_summaries(batch: SequenceBatch) -> pd.DataFrame:
    """(sequences, summaries)."""
    visits = pd.DataFrame(batch.columns(BATCH_FEATURES).clip(0, 1e9), columns=BATCH_FEATURES)
    sentences = np.repeat(np.arange(len(batch)), batch.lengths)
    visits = visits.assign(
        step=batch.steps, place=(visits["word_in_sentence"] / visits["sentence_length"]).clip(0, 1)
    )
    of = visits.groupby(sentences)
    moves = of["word_in_sentence"].diff().where(of["step"].diff() == 1)
    trials = batch.trial_numbers
    last = of["step"].max()
    to_end = last.groupby(trials).transform("max") - last
    table = pd.DataFrame(
        {
            "time": np.log1p(of["visit_ms"].sum()),
            "visits": np.log(of.size()),
            "visit_time": np.log1p(of["visit_ms"].mean()),
            "passes": np.log(moves.isna().groupby(sentences).sum()),
            "regressions": np.log1p((moves < 0).groupby(sentences).sum()),
            "furthest": of["place"].max(),
            "mean_place": of["place"].mean(),
            "last_place": of["place"].last(),
        }
    )
    in_trial = table - table.groupby(trials).transform("mean")
    return table.join(in_trial.add_suffix("_in_trial")).assign(
        is_last=(to_end == 0) * 1.0, visits_to_end=np.log1p(to_end)
    )

"""The predictions table: one row a sentence, with a probability for each class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel, in_display_order

SENTENCE_COLUMNS = ["participant", "item", "trial", "sentence", "label"]


def predict_blind(model: RelevanceModel, batch: SequenceBatch) -> Floats:
    """(sequences, classes). The model's probabilities, with the labels hidden from it."""
    probabilities = model.predict_proba(batch.without_labels())
    sound = (probabilities >= 0).all(axis=1) & np.isclose(probabilities.sum(axis=1), 1)
    if not sound.all():
        first = batch.index.iloc[int(sound.argmin())]
        raise InputError(
            f"The model gives no probabilities for sentence {first['sentence']} of trial "
            f"{first['trial']}. Check that trial for extreme values, or train the model again."
        )
    return probabilities


def predictions_table(
    index: pd.DataFrame, classes: Sequence[str], probabilities: Floats
) -> pd.DataFrame:
    """`SENTENCE_COLUMNS` of a batch's index, `predicted`, and a `p_` column for each class.

    A tie goes to the class whose column comes first.
    """
    shown = in_display_order(classes)
    ordered = probabilities[:, [classes.index(name) for name in shown]]
    columns = {f"p_{name}": column for name, column in zip(shown, ordered.T, strict=True)}
    return index[SENTENCE_COLUMNS].assign(predicted=np.array(shown)[ordered.argmax(1)], **columns)

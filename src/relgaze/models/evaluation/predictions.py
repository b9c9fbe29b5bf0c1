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
    """Return the model's probabilities, with the labels hidden from it.

    The shape is (sequences, classes).
    """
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
    index: pd.DataFrame,
    classes: Sequence[str],
    probabilities: Floats,
    kept: Sequence[str] = tuple(SENTENCE_COLUMNS),
) -> pd.DataFrame:
    """Return the `kept` columns of a batch's index, `predicted`, and a `p_` column for each class.

    A tie goes to the class whose column comes first.
    """
    shown = in_display_order(classes)
    ordered = probabilities[:, [classes.index(name) for name in shown]]
    columns = {f"p_{name}": column for name, column in zip(shown, ordered.T, strict=True)}
    return index[list(kept)].assign(predicted=np.array(shown)[ordered.argmax(1)], **columns)


def with_unread(batch: SequenceBatch, unread: pd.DataFrame | None) -> pd.DataFrame:
    """List the batch's sentences, and then those of `unread` that belong to its trials.

    The columns are `item`, `group`, `sentence`, `text`, `label`, the batch's number for the
    `trial`, and the batch's `row`, which is -1 for an unread sentence.
    """
    key, own = ["participant", "trial"], ["sentence", "text", "label"]
    read = batch.index.assign(group=batch.groups, number=batch.trial_numbers, row=range(len(batch)))
    tables = [read]
    if unread is not None and len(unread):
        trials = read.drop_duplicates("number")[[*key, "item", "group", "number"]]
        tables.append(unread.filter([*key, *own]).merge(trials, on=key).assign(row=-1))
    columns = ["item", "group", *own, "number", "row"]
    tables = [
        table.reindex(columns=columns).astype(dict.fromkeys(own[1:], object)) for table in tables
    ]
    return pd.concat(tables, ignore_index=True).rename(columns={"number": "trial"})

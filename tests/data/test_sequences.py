import numpy as np
import pandas as pd
import pytest

from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError


@pytest.fixture
def visits():
    """Two participants' trial "1", interleaved, and a trial of an unknown participant."""
    sentences = [2, 1, 1, 2, 1, 1]
    return pd.DataFrame(
        {
            "participant": ["b", "b", "a", "b", None, None],
            "item": ["q", "q", "q", "q", None, None],
            "trial": "1",
            "sentence": sentences,
            "line": sentences,
            "label": ["C", "I", "I", "C", None, None],
            "row": np.arange(6),
            "duration": [100, 110, 120, 130, None, 150],
        }
    )


@pytest.fixture
def batch(visits):
    return SequenceBatch.from_table(visits, ["row", "duration"])


def rows_of(batch):
    return [sequence[:, 0].tolist() for sequence in batch.sequences()]


def test_rows_are_grouped_by_trial_then_sentence_in_time_order(batch):
    assert rows_of(batch) == [[1], [0, 3], [2], [4, 5]]
    assert batch.lengths.tolist() == [1, 2, 1, 2]
    assert batch.index["label"].fillna("").tolist() == ["I", "C", "I", ""]


def test_steps_count_across_a_trials_sentences(batch):
    assert batch.steps.tolist() == [1, 0, 2, 0, 0, 1]


def test_participants_do_not_share_a_trial_of_the_same_name(batch):
    assert batch.trial_numbers.tolist() == [0, 0, 1, 2]


def test_columns_come_in_the_order_asked_with_missing_values_as_nan(batch):
    np.testing.assert_array_equal(batch.columns(["duration", "row"])[-2:], [[np.nan, 4], [150, 5]])


def test_an_absent_feature_is_named(batch):
    with pytest.raises(InputError, match="lack: pupil"):
        batch.columns(["row", "pupil"])


def test_take_by_positions_may_reorder_and_repeat(batch):
    taken = batch.take([3, 1, 1])
    assert rows_of(taken) == [[4, 5], [0, 3], [0, 3]]
    assert taken.steps.tolist() == [0, 1, 0, 2, 0, 2]
    assert taken.index["sentence"].to_dict() == {0: 1, 1: 2, 2: 2}


def test_take_by_mask(batch):
    assert rows_of(batch.take(batch.index["label"] == "I")) == [[1], [2]]
    assert batch.take(np.zeros(4, bool)).sequences() == []


def test_an_empty_table_is_an_empty_batch(visits):
    batch = SequenceBatch.from_table(visits[:0], ["row"])
    assert len(batch) == 0
    assert batch.values.shape == (0, 1)


def test_without_labels_leaves_the_original_alone(batch):
    assert batch.without_labels().index["label"].isna().all()
    assert batch.index["label"].count() == 3


def test_rows_can_be_put_back_in_time_order(batch):
    order = batch.in_time_order()
    assert batch.values[order, 0].tolist() == [0, 1, 3, 2, 4, 5]
    assert batch.owners[order].tolist() == [1, 0, 1, 2, 3, 3]


def test_a_mean_passes_over_missing_values(batch):
    assert batch.means(["duration"])[:, 0].tolist() == [110, 115, 120, 150]

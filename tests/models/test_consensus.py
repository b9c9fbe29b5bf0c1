import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.consensus import Pool, Readings

TWO = ["I", "R"]


def batch_of(rows, columns=("participant", "sentence", "label", "text"), **same):
    """A batch with one visit to each sentence. By default all trials are of one item."""
    index = pd.DataFrame(rows, columns=list(columns))
    index = index.assign(**({} if "item" in index else {"item": "q"}), **same)
    index = index.assign(trial=index["item"], line=index["sentence"])
    n = len(index)
    return SequenceBatch(np.ones((n, 1)), np.arange(n + 1), ("x",), np.zeros(n, int), index)


def of_r(p):
    return np.column_stack([1 - np.asarray(p), p])


def test_shuffled_lines_are_matched_by_their_text_and_a_repeated_text_by_its_turn():
    batch = batch_of(
        [
            *[("a", 1, "R", "Cats purr."), ("a", 2, "I", "No."), ("a", 3, "R", "No.")],
            *[("b", 1, "I", "No."), ("b", 3, "R", "Cats purr.")],
            *[("c", 1, "I", "Cats purr.")],
        ]
    )
    unread = batch_of([("b", 2, "I", "No."), ("c", 2, "I", "Hm."), ("gone", 1, "R", "Hm.")]).index
    readings = Readings.of(batch, unread)
    table = readings.sentences[["text", "readers", "label"]].fillna("tie")
    assert table.to_numpy().tolist() == [
        ["Cats purr.", 3, "R"],
        ["No.", 2, "I"],
        ["No.", 2, "tie"],
        ["Hm.", 1, "I"],
    ]
    assert readings.total(readings.row >= 0).tolist() == [3, 2, 1, 0]


def test_without_text_a_trial_showed_every_sentence_of_its_item():
    readings = Readings.of(
        batch_of([("a", 1, "R", None), ("a", 4, "I", None), ("b", 4, "I", None)])
    )
    table = readings.table(TWO, of_r([0.9, 0.2]))
    assert table.to_csv(index=False, float_format="%.1f").split() == [
        "item,sentence,readers,label,predicted,p_I,p_R",
        "q,1,2,R,R,0.1,0.9",
        "q,4,2,I,I,0.8,0.2",
    ]


def test_the_consensus_of_one_reader_is_that_reader():
    p = np.random.default_rng(0).dirichlet([2, 2, 2], 6)
    readings = Readings.of(batch_of([("a", n, None, None) for n in range(6)]))
    np.testing.assert_allclose(Pool(["C", "I", "R"]).apply(readings, p), p, atol=1e-9)


def test_readers_who_agree_are_surer_together_and_expect_as_much():
    readings = Readings.of(batch_of([(who, n, None, None) for who in "abcd" for n in range(3)]))
    pooled = Pool(TWO).apply(readings, of_r([0.6, 0.3, 0.2] * 4))[:, 1]
    assert pooled[0] > 0.75
    assert pooled.sum() == pytest.approx(1.1)


def test_of_two_readers_who_disagree_the_more_exact_prevails():
    batch = batch_of([(who, n, None, None) for who in "ab" for n in (1, 2)])
    p = of_r([0.8, 0.2, 0.2, 0.8])
    assert Pool(TWO).apply(Readings.of(batch), p)[:, 1] == pytest.approx(0.5)
    known = replace(batch, measures=pd.DataFrame({"gaze_error_lines": [0.2, 0.2, 3, 3]}))
    assert Pool(TWO).apply(Readings.of(known), p)[0, 1] > 0.7


def test_a_sentence_that_readers_pass_over_is_less_likely_relevant():
    batch = batch_of([("a", 1, None, "x"), ("a", 2, None, "y"), ("b", 1, None, "x")])
    unread = batch_of([("b", 2, None, "y"), ("a", 3, None, "z"), ("b", 3, None, "z")]).index
    table = (readings := Readings.of(batch, unread)).table(
        TWO, Pool(TWO).apply(readings, of_r([0.5] * 3))
    )
    assert table["text"].tolist() == ["x", "y", "z"]
    assert (np.diff(table["p_R"]) < -0.05).all()


def crowd(seed, n_items=40):
    """Six readers of five sentences an item, whose model is far too sure."""
    rng = np.random.default_rng(seed)
    truth = rng.random((n_items, 5)) < 0.4
    rows = [
        (who, str(item), n, "IR"[int(truth[item, n])])
        for who in "abcdef"
        for item in range(n_items)
        for n in range(5)
    ]
    evidence = np.tile(0.4 * (truth - 0.5).ravel(), 6) + rng.normal(size=len(rows))
    readings = Readings.of(batch_of(rows, ("participant", "item", "sentence", "label")))
    return readings, of_r(expit(3 * evidence))


def test_a_fitted_pool_tempers_an_overconfident_model_on_new_items_and_survives_json():
    pool, (readings, p) = Pool(TWO).fit(*crowd(0)), crowd(1)
    labels = readings.sentences["label"]
    fitted, default = (log_loss(labels, each.apply(readings, p)) for each in (pool, Pool(TWO)))
    assert fitted < log_loss(labels, of_r([0.4] * 200)) < default
    restored = Pool.from_dict(json.loads(json.dumps(pool.to_dict())), TWO)
    np.testing.assert_array_equal(restored.apply(readings, p), pool.apply(readings, p))
    with pytest.raises(InputError, match="order must be"):
        Pool.from_dict(pool.to_dict() | {"order": [0, 1]}, TWO)


def test_few_items_with_held_out_predictions_leave_the_default():
    readings, p = crowd(0)
    p[readings.row[readings.items[readings.sentence] >= 3]] = np.nan
    assert Pool(TWO).fit(readings, p).to_dict() is None


def test_a_sample_keeps_whole_trials_of_every_item():
    sample = crowd(0)[0].sample(2, np.random.default_rng(0))
    assert set(np.bincount(sample.sentence)) == {2}
    assert set(np.bincount(sample.trial)) == {0, 5}

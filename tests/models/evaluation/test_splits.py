import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models.evaluation.splits import HELD_OUT, inner_folds, make_folds
from tests.invented import as_batch, invented_batch, invented_visits


def held_out_items(batch, folds):
    return [set(batch.index["item"].iloc[fold.test]) for fold in folds]


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(("split", "n_folds"), [("items", 5), ("participants", 4), ("both", 20)])
def test_each_sentence_is_tested_once_and_trained_on_all_that_it_may_be(split, n_folds, seed):
    batch = invented_batch()
    folds = make_folds(batch, split, seed=seed)
    assert len(folds) == n_folds
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(batch)))
    groups = batch.index[list(HELD_OUT[split])]
    for fold in folds:
        forbidden = groups.isin(groups.iloc[fold.test].to_dict("list")).any(axis=1)
        assert fold.train.tolist() == np.flatnonzero(~forbidden).tolist()


def test_numbered_items_go_to_their_remainder():
    batch = invented_batch(n_items=7)
    expected = [{"5"}, {"1", "6"}, {"2", "7"}, {"3"}, {"4"}]
    assert held_out_items(batch, make_folds(batch)) == expected


@pytest.mark.parametrize("rename", ["{}0".format, "q{}".format])
def test_items_that_have_no_useful_remainder_are_dealt_evenly_in_any_row_order(rename):
    visits = invented_visits()
    visits["item"] = visits["item"].map(rename)
    batch, backwards = as_batch(visits), as_batch(visits[::-1])
    folds = held_out_items(batch, make_folds(batch))
    assert [len(items) for items in folds] == [2] * 5
    assert folds == held_out_items(backwards, make_folds(backwards))


def test_a_seed_gives_another_partition_and_always_the_same():
    batch = invented_batch()
    plain, one, again, two = (
        {frozenset(items) for items in held_out_items(batch, make_folds(batch, seed=seed))}
        for seed in (None, 1, 1, 2)
    )
    assert plain != one == again != two


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        ({"n_items": 1}, {}, "2 known items, and these data have 1"),
        ({"n_participants": 1}, {"split": "both"}, "2 known participants"),
        ({}, {"split": "item"}, "Did you mean 'items'"),
        ({}, {"n_folds": 1}, "at least 2 folds"),
    ],
)
def test_an_impossible_split_is_explained(design, options, message):
    with pytest.raises(InputError, match=message):
        make_folds(invented_batch(**design), **options)


def test_unknown_items_are_named_as_the_cause():
    with pytest.raises(InputError, match="trials whose item is unknown: 40"):
        make_folds(as_batch(invented_visits().assign(item=None)))


def test_a_fold_without_training_data_is_explained():
    visits = invented_visits(n_participants=2, n_items=2)
    with pytest.raises(InputError, match="nothing to train on"):
        make_folds(as_batch(visits[visits["trial"] != "1"]), "both")


def test_inner_folds_hold_out_items_or_else_trials():
    visits = invented_visits()
    for column, batch in [
        ("item", as_batch(visits)),
        ("trial", as_batch(visits.assign(item=None))),
    ]:
        folds = inner_folds(batch)
        assert len(folds) == 3
        for fold in folds:
            names = batch.index[column]
            assert not set(names.iloc[fold.train]) & set(names.iloc[fold.test])
            assert len(fold.train) + len(fold.test) == len(batch)
    assert inner_folds(invented_batch(n_items=1)) == []

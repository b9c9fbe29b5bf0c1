import numpy as np
import pandas as pd
import pytest

from relgaze.data.pascal.recovery import recover_design

NAMES = {"assgNo": "trial", "titleNo": "line", "nWordsInTitle": "sentence_length", "label": "label"}


def recover(rows, has_labels=True):
    sentences = rows[list(NAMES)].rename(columns=NAMES).drop_duplicates(["trial", "line"])
    return recover_design(sentences if has_labels else sentences.assign(label=np.nan))


@pytest.fixture(scope="module")
def real(pascal_csv):
    return pd.read_csv(pascal_csv, usecols=list(NAMES))


@pytest.fixture(scope="module")
def truth(pascal_csv):
    return pd.read_csv(pascal_csv.with_name("assignments.csv"), index_col="assgNo").astype(str)


@pytest.mark.parametrize("has_labels", [True, False])
def test_the_whole_training_set_is_recovered(real, truth, has_labels):
    design = recover(real, has_labels)
    assert design["item"].tolist() == truth["question"].tolist()
    assert design["participant"].tolist() == truth["participant"].tolist()


PARTS = {
    "first rows": lambda rows, random: rows[: random.integers(1, len(rows))],
    "a stretch": lambda rows, random: rows[slice(*np.sort(random.choice(len(rows), 2, False)))],
    "scattered trials": lambda rows, random: rows[
        (random.random(337) < random.uniform(0.05, 1))[rows["assgNo"]]
    ],
    "scattered rows": lambda rows, random: rows[random.random(len(rows)) < random.uniform(0.1, 1)],
}


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("take", PARTS.values(), ids=PARTS)
def test_parts_are_recovered_rightly_or_not_at_all(real, truth, take, has_labels):
    random = np.random.default_rng(0)
    named = []
    for _ in range(12):
        design = recover(take(real, random), has_labels)
        participants = design["participant"].dropna()
        assert participants.tolist() == truth["participant"][participants.index].tolist()
        items = design["item"].dropna()
        pairs = set(zip(items, truth["question"][items.index], strict=True))
        assert len(pairs) == len({item for item, _ in pairs}), "two questions were merged"
        assert len(pairs) == len({question for _, question in pairs}), "a question was split"
        assert all(item == question for item, question in pairs if item.isdigit())
        named.extend(design["item"].notna())
    assert np.mean(named) > 0.6


def test_the_order_settles_a_trial_that_fits_two_questions(invented):
    invented.loc[invented["titleNo"] == 1, ["nWordsInTitle", "label"]] = 5, 0
    glance = invented[(invented["assgNo"] != 11) | (invented["titleNo"] == 1)]
    assert recover(glance).loc[11].tolist() == ["2", "3"]
    assert pd.isna(recover(glance[glance["assgNo"] <= 11]).loc[11, "item"])


def test_two_halves_of_a_screen_never_become_two_items(invented):
    rows = invented[invented["assgNo"].isin([1, 2, 9, 10])]
    is_seen = (rows["assgNo"] % 2 == 1) | ((rows["assgNo"] == 2) == (rows["titleNo"] <= 5))
    assert recover(rows[is_seen]).loc[[2, 10], "item"].count() == 1


def test_without_the_first_trial_nothing_is_numbered(invented):
    design = recover(invented[invented["assgNo"] >= 3])
    assert design["participant"].isna().all()
    assert design.loc[[3, 11, 19], "item"].tolist() == ["as-trial-3"] * 3

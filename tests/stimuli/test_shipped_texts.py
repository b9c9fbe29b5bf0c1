"""What stimuli/README.md says of the sheets that come with relgaze."""

import pandas as pd
import pytest

from tests.conftest import ROOT

QUESTION, SEARCH, TITLES = (
    pd.read_csv(ROOT / "stimuli" / f"{name}.csv", dtype=str, keep_default_na=False)
    for name in ("question", "search", "titles")
)
TRIALS = {"question task": QUESTION, **dict(list(SEARCH.groupby("condition")))}


def test_every_line_is_short_and_occurs_once():
    texts = pd.concat([QUESTION["text"], SEARCH["text"], TITLES["text"]])
    assert texts.str.casefold().is_unique
    assert texts.str.split().str.len().between(5, 11).all()
    assert texts.str.len().max() <= 62
    assert not set(QUESTION["prompt"]) & set(SEARCH["prompt"])


@pytest.mark.parametrize(
    ("kind", "labels", "n_main", "n_practice"),
    [
        ("question task", "CIIIIIRRRR", 50, 2),
        ("question", "CIIIIIRRRR", 10, 1),
        ("word", "CIIIIIIIII", 10, 1),
        ("interest", "", 10, 1),
    ],
)
def test_each_trial_has_ten_lines_with_its_share_of_labels(kind, labels, n_main, n_practice):
    items = TRIALS[kind].groupby("item")
    assert set(items.size()) == {10}
    assert {"".join(sorted(own)) for _, own in items["label"]} == {labels}
    assert items["practice"].first().value_counts().to_dict() == {"": n_main, "yes": n_practice}


@pytest.mark.parametrize("kind", ["question task", "question", "word"])
@pytest.mark.parametrize("unit", [r"\S+", r"\w"], ids=["words", "letters"])
def test_mean_lengths_agree_over_the_labels(kind, unit):
    main = TRIALS[kind].query("practice == ''")
    means = main["text"].str.count(unit).groupby(main["label"]).mean()
    assert means.max() / means.min() < 1.02


def test_only_the_correct_line_has_the_word_that_is_sought():
    for row in TRIALS["word"].itertuples():
        assert (row.prompt.split('"')[1] in row.text.lower()) == (row.label == "C")


def test_twenty_topics_have_thirty_titles_each():
    assert TITLES.query("practice == ''")["topic"].value_counts().tolist() == [30] * 20
    assert (TITLES["practice"] == "yes").sum() == 12

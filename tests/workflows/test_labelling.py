"""Whose labels models get, and where grades are cut."""

from pathlib import Path

import pandas as pd
import pytest

from relgaze.errors import InputError
from relgaze.workflows.sources.labelling import Labelling


def cut(labels, threshold, scales=()):
    table = pd.DataFrame({"label": pd.Series(labels, dtype=object)})
    return Labelling(threshold=threshold).cut(Path("study"), [table], scales)[0]["label"].tolist()


@pytest.mark.parametrize(
    ("labels", "threshold", "scales", "expected"),
    [
        (["10", "2", "9", None], 9, [], ["R", "I", "R", None]),
        (["1", "2", "5"], "3.5", [], ["I", "I", "R"]),
        (["-1", "0", "1"], 0.0, [], ["I", "R", "R"]),
        (["1", "2", "3"], 2, [("3", "2", "1")], ["R", "R", "I"]),
        (["C", "I", "R"], "R", [], ["R", "I", "R"]),
        (["Yes", "No"], "yes", [], ["R", "I"]),
        (["low", "high"], "middle", [("low", "middle", "high")], ["I", "R"]),
    ],
)
def test_a_grade_and_those_above_it_are_relevant(labels, threshold, scales, expected):
    assert cut(labels, threshold, scales) == expected


@pytest.mark.parametrize(
    ("labels", "threshold", "scales", "message"),
    [
        (["low", "high"], "high", [], "needs labels in an order"),
        (["1", "5"], 40, [], "From the lowest, they are: 1, 5"),
        (["a", "b"], "b", [("a", "b"), ("b", "a")], "different orders"),
    ],
)
def test_no_order_is_guessed(labels, threshold, scales, message):
    with pytest.raises(InputError, match=message):
        cut(labels, threshold, scales)


def test_each_source_gives_only_its_own_labels():
    table = pd.DataFrame(
        [("5", "reader", "I", "5"), ("R", "sheet", "R", None), ("2", "reader", None, "2")],
        columns=["label", "label_source", "sheet_label", "reader_label"],
    )
    assert Labelling("sheet").chosen(table).tolist() == ["I", "R", None]
    assert Labelling("reader").chosen(table).tolist() == ["5", None, "2"]
    with pytest.raises(InputError, match="Leave out --labels"):
        Labelling("reader").require_sources(Path("study"), table[["label"]])
    with pytest.raises(InputError, match="sheet"):
        Labelling("mine")

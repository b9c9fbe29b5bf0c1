import pytest

from relgaze.experiment.responses import Typing, is_correct, keys_for, labels_by_choice
from relgaze.stimuli.trial import Line, PlannedTrial


@pytest.mark.parametrize(
    ("n_lines", "keys", "chosen", "refusal"),
    [
        (10, "1 0 return", [10], None),
        (10, "0 7 return", [7], None),
        (10, "0 return", [], "no such line"),
        (10, "1 0 0 return", [], "no such line"),
        (6, "1 2 return", [], "no such line"),
        (6, "3 return 3 return", [3], "chosen already"),
        (6, "3 return backspace 4 return 3 return", [4, 3], None),
        (6, "backspace ² f1 minus 2 return", [2], None),
    ],
)
def test_typing(n_lines, keys, chosen, refusal):
    typing = Typing(n_lines, n_choices=2)
    for key in keys.split():
        typing.press(key)
    assert (typing.chosen, typing.refusal) == (chosen, refusal)


def test_a_response_names_lines_and_labels_belong_to_sentences():
    question = PlannedTrial("q", "?", (Line(2, "b", "I"), Line(1, "a", "C")))
    assert [is_correct(question, [line]) for line in (1, 2)] == [False, True]
    assert labels_by_choice(question, [1]) is None
    titles = PlannedTrial("t", "", (Line(70, "b"), Line(1, "a")), labelled_by_choice=True)
    assert is_correct(titles, [1]) is None
    assert labels_by_choice(titles, [1]) == {70: "R", 1: "I"}


@pytest.mark.parametrize(
    ("actions", "chosen", "is_complete"),
    [
        ([3, 1], [3, 1], False),
        ([3, 1, "return"], [3, 1], True),
        ([3, "return"], [3], False),
        ([3, 1, 3, 2, "return"], [1, 2], True),
        ([3, 1, 4, "return"], [3, 4], True),
        ([3, "2", "return"], [3, 2], True),
        ([3, 1, "3", "return"], [3, 1], False),
    ],
)
def test_clicked_picks_can_be_changed_until_enter(actions, chosen, is_complete):
    typing = Typing(6, n_choices=2)
    for action in actions:
        (typing.click if isinstance(action, int) else typing.press)(action)
    assert (typing.chosen, typing.is_complete) == (chosen, is_complete)


@pytest.mark.parametrize(
    ("scale", "value", "keys"),
    [
        ("no yes", "yes", "2"),
        ("0 5 10", "0", "0"),
        ("0 5 10", "10", "1 0"),
        ("3 2 1", "3", "3"),
        ("-1 0 1", "-1", "minus 1"),
        ("0 1 unsure", "1", "b"),
    ],
)
def test_a_number_that_is_typed_never_means_another(scale, value, keys):
    trial = PlannedTrial("q", "", (), response="rate", scale=tuple(scale.split()))
    assert keys_for(trial, value) == [*keys.split(), "return"]
    typing = Typing.of(trial)
    for key in keys_for(trial, value):
        typing.press(key)
    assert [trial.scale[place - 1] for place in typing.chosen] == [value]


def test_a_rating_is_correct_where_the_sheet_has_a_label_on_its_scale():
    lines = (Line(1, "a", "R"), Line(2, "b"), Line(3, "c", "I"))
    each = PlannedTrial("q", "", lines, response="rate_each", scale=("nein", "ja"))
    assert [is_correct(each, places) for places in ([2, 2, 1], [2, 1, 2])] == [True, False]
    graded = PlannedTrial("q", "", lines[:1], response="rate", scale=("1", "2", "3"))
    assert is_correct(graded, [3]) is None

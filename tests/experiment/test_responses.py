import pytest

from relgaze.experiment.responses import Typing, is_correct, labels_by_choice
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

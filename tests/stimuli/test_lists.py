from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relgaze.errors import InputError
from relgaze.stimuli.counterbalancing import Lottery, balanced_orders
from relgaze.stimuli.lists import plan_trials
from relgaze.stimuli.settings import TaskSettings
from tests.invented_sheets import HEADER, item_rows, write_sheet


def plan(study, task="question", participant="p1", **own):
    return plan_trials(study, task, TaskSettings(**{task: own}), participant)


def spread(screens, label):
    """The most times that a label falls on one line, less the fewest."""
    counts = [line.count(label) for line in zip(*screens, strict=True)]
    return max(counts) - min(counts)


def labels_of(trials):
    return [[line.label for line in trial.lines] for trial in trials]


def write_titles(study, topics):
    rows = [[f"Title {at} on {topic}", topic] for at, topic in enumerate(topics, start=1)]
    write_sheet(study, rows, "titles", ["title", "topic"])


@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.text("CRI", min_size=2, max_size=5), max_size=20), st.integers())
def test_any_labels_are_spread_as_evenly_as_their_counts_allow(screens, seed):
    orders = balanced_orders(screens, [at % 3 for at in range(len(screens))], Lottery(seed))
    assert [sorted(order) for order in orders] == [list(range(len(each))) for each in screens]
    shown = [[each[at] for at in order] for each, order in zip(screens, orders, strict=True)]
    for length in set(map(len, shown)):
        for label in "CRI":
            assert spread([each for each in shown if len(each) == length], label) <= 1


@pytest.mark.parametrize(("labels", "n_items"), [("CRRRRIIIII", 50), ("CRRRIIIIIIII", 24)])
def test_each_label_falls_on_each_line_equally_often(tmp_path, labels, n_items):
    write_sheet(tmp_path, item_rows(n_items, labels))
    trials = plan(tmp_path)
    assert len({trial.item for trial in trials}) == n_items
    assert [spread(labels_of(trials), label) for label in "CRI"] == [0, 0, 0]
    for trial in trials:
        assert all(labels[line.sentence - 1] == line.label for line in trial.lines)


def test_the_line_that_gets_the_odd_answer_differs_between_people():
    lines = Counter(
        balanced_orders(["CRII"], [None], Lottery(person))[0].index(0) for person in range(400)
    )
    assert all(70 < lines[line] < 130 for line in range(4))


def test_a_list_never_changes(tmp_path):
    """A session that is resumed with another release, or on another machine, relies on this."""
    write_sheet(tmp_path, item_rows())
    shown = [
        f"{trial.item}:{''.join(str(line.sentence) for line in trial.lines)}"
        for trial in plan(tmp_path, participant="Zoë")
    ]
    assert " ".join(shown) == "q4:52143 q3:14325 q2:32415 q1:51423"


def test_participant_and_seed_decide_the_list_and_practice_does_not(tmp_path):
    write_sheet(tmp_path, item_rows(8) + item_rows(3, prefix="p", practice="yes"))
    trials = plan(tmp_path)
    assert [trial.practice for trial in trials] == [True] * 2 + [False] * 8
    assert plan(tmp_path, practice_trials=0) == trials[2:]
    assert plan(tmp_path, participant="p2") != trials
    assert plan_trials(tmp_path, "question", TaskSettings(seed=1), "p1") != trials


def test_too_few_items_and_faults_are_refused(tmp_path):
    rows = item_rows()
    write_sheet(tmp_path, rows)
    assert len(plan(tmp_path, trials=3)) == 3
    with pytest.raises(InputError, match=r"has 4 items.*tasks\.question\.trials.* is 50"):
        plan(tmp_path, trials=50)
    rows[1][3] = rows[2][3] = "?"
    rows[8][2] = ""
    write_sheet(tmp_path, rows)
    with pytest.raises(InputError, match=r"row 3: .* in row 4.* lists 1 more"):
        plan(tmp_path)


def test_search_mixes_its_conditions_and_balances_each(tmp_path):
    kinds = {"word": "CIIII", "question": "CRRII", "interest": [""] * 5}
    rows = [[*row, name] for name, labels in kinds.items() for row in item_rows(7, labels, name)]
    write_sheet(tmp_path, rows, "search", [*HEADER, "condition"])
    trials = plan(tmp_path, "search", trials=15)
    for at in range(0, 15, 3):
        assert {trial.condition for trial in trials[at : at + 3]} == set(kinds)
    for name in ("word", "question"):
        shown = labels_of(trial for trial in trials if trial.condition == name)
        assert [spread(shown, label) for label in "CRI"] == [0, 0, 0]
    assert {trial.condition for trial in trials if trial.labelled_by_choice} == {"interest"}


def test_each_person_sees_their_own_480_titles_from_distinct_topics(tmp_path):
    write_titles(tmp_path, [f"t{at % 20}" for at in range(600)])
    seen = []
    for person in ("p1", "p2"):
        trials = plan(tmp_path, "titles", person)
        topics = [[line.text.split()[-1] for line in trial.lines] for trial in trials]
        assert [len(set(screen)) for screen in topics] == [6] * 80
        assert max(spread(topics, f"t{at}") for at in range(20)) <= 1
        assert {(trial.n_choices, trial.labelled_by_choice) for trial in trials} == {(2, True)}
        lines = {line for trial in trials for line in trial.lines}
        assert len(lines) == 480
        assert all(line.text.startswith(f"Title {line.sentence} ") for line in lines)
        seen.append(lines)
    assert seen[0] != seen[1]


def test_lopsided_topics_fill_as_many_screens_as_they_can(tmp_path):
    write_titles(tmp_path, "a" * 20 + "bbbbccdd")
    for person in "12345":
        trials = plan(tmp_path, "titles", person, trials=None, per_screen=3)
        assert [len({line.text[-1] for line in trial.lines}) for trial in trials] == [3] * 4
    with pytest.raises(InputError, match="enough for 4 screens of 3 from distinct topics"):
        plan(tmp_path, "titles", trials=5, per_screen=3)


def test_the_same_titles_are_the_same_item_in_any_order(tmp_path):
    write_titles(tmp_path, "abcdefg")
    trials = [plan(tmp_path, "titles", str(person), trials=1)[0] for person in range(12)]
    pairs = {(trial.item, frozenset(trial.lines)) for trial in trials}
    assert 1 < len(pairs) == len(dict(pairs)) == len({lines for _, lines in pairs})

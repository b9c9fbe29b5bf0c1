from itertools import groupby, pairwise

import pandas as pd
import pytest

from benchmarks.measure_agreement import ONESTOP_FILES, data_viewer_agreement
from relgaze.analysis.measures import MeasureSettings, word_measures
from relgaze.errors import InputError
from tests.scanpaths import cells, each_trial, random_study, scanpath, screen

FOX = screen("The quick brown fox jumps high")
# "brown" is skipped and returned to from "fox". "high" is never fixated.
FOX_PATH = scanpath(
    FOX, (1, 100), (2, 200, 1), (2, 50, 4), (4, 300, 2), (3, 150), (2, 80), (4, 120), (5, 210)
)
_ = None


@pytest.mark.parametrize(
    ("column", "expected"),
    {
        "fixated": [1, 1, 1, 1, 1, 0],
        "fixation_count": [1, 3, 1, 2, 1, 0],
        "total_time_ms": [100, 330, 150, 420, 210, _],
        "skipped": [0, 0, 1, 0, 0, 1],
        "first_run_ms": [100, 250, 150, 300, 210, _],
        "first_fixation_ms": [100, 200, _, 300, 210, _],
        "single_fixation_ms": [100, _, _, 300, 210, _],
        "first_pass_ms": [100, 250, _, 300, 210, _],
        "refixated": [0, 1, _, 0, 0, _],
        "go_past_ms": [100, 250, _, 650, 210, _],
        "right_bounded_ms": [100, 250, _, 420, 210, _],
        "second_run_ms": [_, 80, _, 120, _, _],
        "rereading_ms": [0, 80, 150, 120, 0, _],
        "regressed_in": [0, 1, 1, 0, 0, _],
        "regressed_out": [0, 0, _, 1, 0, _],
        "regressions_out_count": [0, 0, 1, 1, 0, _],
        "landing_letters": [1, 1, _, 2, 1, _],
        "launch_letters": [_, 3, _, 8, 3, _],
    }.items(),
)
def test_a_sentence_that_can_be_checked_by_eye(column, expected):
    assert cells(word_measures(FOX_PATH, FOX)[column]) == expected


@pytest.mark.parametrize("files", ONESTOP_FILES.values(), ids=ONESTOP_FILES)
def test_every_word_equals_data_viewers(shared_data, files):
    agreement = data_viewer_agreement(shared_data / "onestop", *files)
    assert len(agreement) == 1307
    assert agreement.columns[~agreement.all()].tolist() == []


def by_definition(word, path, sentence_of, is_list):
    """One word's measures, by walking along the scanpath."""

    def related(other):
        return other is not None and (not is_list or sentence_of[other] == sentence_of[word])

    runs = [[ms for _, ms in run] for on, run in groupby(path, lambda f: f[0]) if on == word]
    if not runs:
        return {"fixation_count": 0, "skipped": True, "total_time_ms": None, "go_past_ms": None}
    on_text = [fixation for fixation in path if fixation[0] is not None]
    order = [on for on, _ in on_text]
    entry = order.index(word)
    skipped = any(related(other) and other > word for other in order[:entry])
    going = []
    for on, ms in on_text[entry:]:
        if on > word or not related(on):
            break
        going.append((on, ms))
    moves = [(a, b) for a, b in pairwise(order) if related(a) and related(b)]
    first_pass = {
        "first_fixation_ms": runs[0][0],
        "single_fixation_ms": runs[0][0] if len(runs[0]) == 1 else None,
        "first_pass_ms": sum(runs[0]),
        "refixated": len(runs[0]) > 1,
        "go_past_ms": sum(ms for _, ms in going),
        "right_bounded_ms": sum(ms for on, ms in going if on == word),
        "regressed_out": any(on < word for on, _ in going),
    }
    return {
        "fixation_count": order.count(word),
        "total_time_ms": sum(map(sum, runs)),
        "skipped": skipped,
        "run_count": len(runs),
        "first_run_ms": sum(runs[0]),
        "second_run_ms": sum(runs[1]) if len(runs) > 1 else None,
        "last_run_ms": sum(runs[-1]),
        "rereading_ms": sum(map(sum, runs if skipped else runs[1:])),
        "regressions_in_count": sum(a > b == word for a, b in moves),
        "regressions_out_count": sum(word == a > b for a, b in moves),
        **(dict.fromkeys(first_pass) if skipped else first_pass),
    }


@pytest.mark.parametrize("layout", ["passage", "list"])
def test_random_scanpaths_agree_with_a_plain_loop(layout):
    fixations, words = random_study(seed=1, n_trials=80)
    table = word_measures(fixations, words, MeasureSettings(layout=layout))
    assert table[["trial", "word"]].values.tolist() == words[["trial", "word"]].values.tolist()
    found = table.set_index(["trial", "word"]).to_dict("index")
    for trial, path, sentence_of in each_trial(fixations, words):
        for word in sentence_of:
            expected = by_definition(word, path, sentence_of, layout == "list")
            ours = cells(found[trial, word][name] for name in expected)
            assert dict(zip(expected, ours, strict=True)) == expected, (trial, word)


def test_a_fixation_on_no_word_ends_a_run_but_adds_nothing_to_go_past_time():
    path = scanpath(FOX, (2, 100), (None, 999), (2, 50), (1, 70), (3, 200))
    quick = word_measures(path, FOX).iloc[1]
    assert (quick.first_pass_ms, quick.second_run_ms, quick.go_past_ms) == (100, 50, 220)


def test_lists_and_passages_are_told_apart_within_one_table():
    lines = ("One two", "three four")
    screens = [screen(*lines, trial="list", label="IR"), screen(*lines, trial="passage")]
    paths = [scanpath(words, (3, 100), (1, 100)) for words in screens]
    table = word_measures(pd.concat(paths), pd.concat(screens))
    assert (table.layout == table.trial).all()
    assert table[table.word == 1].skipped.tolist() == [False, True]


def test_text_that_runs_leftward_has_the_same_measures():
    mirrored = FOX.assign(left=1000 - FOX.right, right=1000 - FOX.left)
    ours = word_measures(FOX_PATH.assign(x=1000 - FOX_PATH.x), mirrored)
    expected = word_measures(FOX_PATH, FOX)
    pd.testing.assert_frame_equal(ours.loc[:, "fixated":], expected.loc[:, "fixated":])


def test_letters_are_as_wide_when_boxes_leave_out_the_spaces():
    tight = word_measures(FOX_PATH, FOX.assign(right=FOX.right - 10))
    assert cells(tight.landing_letters) == [1, 1, _, 2, 1, _]


def test_regions_without_text_have_letters_only_if_their_width_is_given():
    blank = FOX.assign(text="")
    unknown = word_measures(FOX_PATH, blank)
    assert unknown.landing_letters.isna().all()
    assert cells(unknown.go_past_ms) == [100, 250, _, 650, 210, _]
    known = word_measures(FOX_PATH, blank, MeasureSettings(letter_width_px=5))
    assert cells(known.landing_letters) == [2, 2, _, 4, 2, _]


def test_a_launch_from_another_line_has_no_site():
    words = screen("One two", "three four")
    table = word_measures(scanpath(words, (1, 90), (2, 90), (3, 90)), words)
    assert cells(table.launch_letters) == [_, 3, _, _]


def test_rejected_fixations_and_those_of_other_trials_are_left_out():
    others = [FOX_PATH.assign(accepted=False), FOX_PATH.assign(trial="other", accepted=True)]
    table = word_measures(pd.concat([FOX_PATH.assign(accepted=True), *others]), FOX)
    pd.testing.assert_frame_equal(table, word_measures(FOX_PATH, FOX))


def test_empty_tables_give_the_usual_columns():
    columns = set(word_measures(FOX_PATH, FOX))
    unread = word_measures(pd.DataFrame(), FOX)
    assert (set(unread), unread.fixation_count.tolist()) == (columns, [0] * 6)
    assert set(word_measures(FOX_PATH, FOX[:0])) == columns


@pytest.mark.parametrize(
    ("fixations", "words", "message"),
    [
        (FOX_PATH.drop(columns="word"), FOX, "Run assign_words"),
        (FOX_PATH, FOX[FOX.word != 3], "Row 5 .* on word 3, which trial 't' lacks"),
        (FOX_PATH, pd.concat([FOX, FOX[1:2]]), "word 2 of trial 't' twice"),
        (FOX_PATH.assign(end_ms=150), FOX, "Row 3 .* ends before it starts"),
        (FOX_PATH, FOX.assign(sentence=1.5), "no whole number for 'sentence'"),
    ],
)
def test_tables_that_would_be_misread_are_refused(fixations, words, message):
    with pytest.raises(InputError, match=message):
        word_measures(fixations, words)

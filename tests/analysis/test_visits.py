import numpy as np
import pandas as pd
import pytest

from benchmarks.measure_agreement import pascal_agreement
from relgaze.analysis.visits import visit_features
from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES
from tests.scanpaths import cells, random_study, scanpath, screen

LIST = screen("aaa bbb ccc", "ddd eee", sentence=[4, 2], label="IC")
STEPS = (1, 100), (3, 200, 1), (3, 50, 2), (2, 120), (4, 130), (None, 60), (5, 140), (2, 150)
PATH = scanpath(LIST, *STEPS)
_ = None


def test_a_list_that_can_be_checked_by_eye():
    visits = visit_features(PATH, LIST)
    keys = ["trial", "sentence", "line", "label", "word"]
    assert list(visits) == [*keys, *POSITION_NAMES, *VISIT_FEATURE_NAMES]
    expected = {
        "sentence": [4, 4, 4, 2, 2, 4],
        "label": list("IIICCI"),
        "word_in_sentence": [1, 3, 2, 1, 2, 2],
        "sentence_length": [3, 3, 3, 2, 2, 3],
        "visit_ms": [100, 250, 120, 130, 140, 150],
        "first_visit_first_fixation_ms": [100, 200, 120, 130, 140, 120],
        "previous_fixation_ms": [_, 100, 50, 120, 60, 50],
        "next_fixation_ms": [200, 120, 130, 60, 150, 130],
        "in_second_sentence_pass": [0, 0, 1, 0, 1, 1],
        "landing_px": [10] * 6,
        "leaving_px": [10, 20, 10, 10, 10, 10],
        "regressions_from_ms": [0, 120, 0, 200, 0, 0],
        "regression_from_next_word": [0, 1, 1, 0, 0, 1],
        "regression_time_ms": [0, 0, 120, 0, 0, 120],
        "pupil_max": [_] * 6,
    }
    assert {name: cells(visits[name]) for name in expected} == expected
    assert cells(visits.saccade_in_px[:3]) == [_, 80, 50]
    assert cells(visits.launch_px[:3]) == [_, 70, 60]
    assert cells(visits.saccade_out_px[[0, 1, 4, 5]]) == [80, 50, _, _]


def test_the_pascal_table_is_rebuilt_from_its_own_visits(pascal_csv):
    agreement, sure = pascal_agreement(pascal_csv)
    shares = agreement.where(sure).astype(float).mean()
    assert shares[shares < 0.99].to_dict() == {}
    assert sure.mean().min() > 0.7


def test_a_trials_features_do_not_depend_on_the_other_trials():
    fixations, words = random_study(seed=3, n_trials=12)
    together = visit_features(fixations, words)
    assert together.trial.nunique() > 8
    for trial, expected in together.groupby("trial"):
        alone = visit_features(fixations, words[words.trial == trial])
        pd.testing.assert_frame_equal(alone, expected.reset_index(drop=True))


@pytest.mark.parametrize(("unit", "scale"), [(1, 1), (300, 4 / 3)], ids=["mm", "arbitrary"])
def test_pupil_size_is_an_offset_in_millimetres_from_the_trials_start(unit, scale):
    time = np.arange(0.0, 1200, 10)
    size = pd.Series(3.0, time)
    size[[140, 600, 1100]] = 3.3, 3.6, 2.7
    size.loc[900:1010] = 0
    pupil = pd.DataFrame({"trial": "t", "time_ms": time, "pupil": unit * size.to_numpy()})
    other = pupil.assign(trial="other", pupil=9.0)
    visits = visit_features(PATH, LIST, pd.concat([other, pupil[::-1]]))
    nan = np.nan
    np.testing.assert_allclose(visits.pupil_max / scale, [0, 0.3, 0, 0.6, 0, 0], atol=1e-9)
    np.testing.assert_allclose(visits.pupil_lagged_max / scale, [0.6, 0, 0, 0, nan, nan], atol=1e-9)


@pytest.mark.parametrize("fixations", [pd.DataFrame(), scanpath(LIST, (None, 100))])
def test_no_fixation_on_a_word_gives_no_visits(fixations):
    pupil = pd.DataFrame({"trial": ["t"], "time_ms": 0.0, "pupil": np.nan})
    visits = visit_features(fixations, LIST, pupil)
    assert (len(visits), list(visits)) == (0, list(visit_features(PATH, LIST)))

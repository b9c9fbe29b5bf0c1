import pandas as pd
import pytest

import relgaze
from tests.invented_noisy import paragraph

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")


def read(path, regions):
    """The words of `path` are fixated in turn, for 100 ms, then 200 ms, and so on."""
    words = paragraph([20]).assign(trial="1", region=lambda table: table["word"].map(regions))
    boxes = words.set_index("word").loc[path].reset_index()
    start_ms = 2000 * boxes.index
    fixations = boxes[["trial"]].assign(
        start_ms=start_ms,
        end_ms=start_ms + 100 * (boxes.index + 1),
        x=boxes["left"] + 50,
        y=boxes["top"] + 35,
    )
    return relgaze.read(fixations, words=words, config={"lines": {"method": "none"}})


def test_a_region_is_read_as_one_word():
    study = read([1, 3, 5, 4, 2, 4, 7, 5], dict.fromkeys([3, 4, 5], "target"))
    (found,) = study.regions.to_dict("records")
    expected = {
        **{"region": "target", "word": 3, "word_count": 3, "first_fixation_ms": 200},
        **{"first_pass_ms": 200 + 300 + 400, "go_past_ms": 900 + 500 + 600},
        **{"total_time_ms": 900 + 600 + 800, "run_count": 3, "regressions_out_count": 1},
        "regressions_in_count": 1,
    }
    assert {name: found[name] for name in expected} == expected


def test_a_region_of_one_word_has_that_word_s_measures():
    study = read([1, 3, 5, 4, 2, 4, 7, 5], {5: "alone"})
    region, word = study.regions.iloc[0], study.words.iloc[4]
    shared = region.index.drop("word_count")
    pd.testing.assert_series_equal(region[shared], word[shared], check_names=False)


def test_a_region_that_is_entered_on_a_later_line_has_no_landing_position():
    (found,) = read([8, 11], dict.fromkeys([10, 11], "wrapped")).regions.to_dict("records")
    assert found["first_pass_ms"] == 200
    assert pd.isna(found["landing_letters"])
    assert pd.isna(found["launch_letters"])


def test_without_regions_the_table_is_empty():
    assert read([1, 2], {}).regions.empty


def test_a_region_goes_over_a_line_break_and_a_move_back_within_it_is_no_regression():
    regions = read([9, 10, 11, 10, 8, 11, 12], dict.fromkeys([10, 11], "wrapped")).regions
    columns = ["first_pass_ms", "go_past_ms", "right_bounded_ms", "regressions_out_count"]
    assert regions[columns].to_numpy().tolist() == [[900, 2000, 1500, 1]]

import pandas as pd
import pytest
from pydantic import ValidationError

from relgaze.analysis.fixations import FixationSettings, mark_fixations
from tests.invented_gaze import SCREEN


def marked(rows, trial="1", **settings):
    fixations = pd.DataFrame(rows, columns=["start_ms", "end_ms", "x"], dtype=float)
    table = mark_fixations(
        fixations.assign(y=0.0, trial=trial), SCREEN, FixationSettings(**settings)
    )
    assert (table["accepted"] == table["reason"].isna()).all()
    return table.fillna({"reason": ""})


def test_limits_mark_and_keep():
    rows = [(0, 39, 0), (100, 140, 0), (200, 1001, 0), (1100, 1300, None)]
    reasons = marked(rows, max_duration_ms=800)["reason"].tolist()
    assert reasons == ["too short", "", "too long", "no position"]


def test_a_short_fixation_joins_its_nearer_neighbour_and_the_parts_stay():
    table = marked([(0, 200, 85), (220, 270, 100), (290, 490, 110)], merge_below_ms=80)
    assert table[["start_ms", "end_ms", "x", "reason"]].to_numpy().tolist() == [
        [0, 200, 85, ""],
        [220, 490, 108, ""],
        [220, 270, 100, "merged"],
        [290, 490, 110, "merged"],
    ]


@pytest.mark.parametrize(
    ("second", "trial"),
    [((220, 270, 30), "1"), ((300, 350, 0), "1"), ((220, 270, 0), ["1", "2"])],
    ids=["far", "late", "another trial"],
)
def test_what_is_not_near_is_not_merged(second, trial):
    assert marked([(0, 200, 0), second], trial, merge_below_ms=80)["reason"].tolist() == ["", ""]


def test_limits_that_leave_nothing_are_refused():
    with pytest.raises(ValidationError, match="no fixation could pass"):
        FixationSettings(min_duration_ms=100, max_duration_ms=50)

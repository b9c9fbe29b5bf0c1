"""`scroll_y` as programs log it."""

import pytest

from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.readers.plain import read_fixations, read_samples
from relgaze.errors import InputError


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "gaze.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "gaze.csv"

    return save


def test_a_scroll_holds_until_it_changes_within_a_participants_trial(saved):
    rows = ["A,1,0,", "A,1,10,300", "A,1,20,", "A,2,30,", "B,1,40,", "B,1,50,-20.5"]
    path = saved("x,y,participant,trial,time_ms,scrollY", *(f"5,6,{row}" for row in rows))
    samples = read_samples(path)
    assert samples["scroll_y"].tolist() == [0, 300, 300, 0, 0, -20.5]
    assert samples["y"].tolist() == [6] * 6


def test_rows_of_the_scroll_alone_are_no_samples_and_go_by_their_time(saved):
    gaze = ["0,5,6,", "10,,,", "20,5,6,", "30,5,6,"]
    samples = read_samples(saved("time_ms,x,y,scroll_y", *gaze, "5,,,100", "25,,,700"))
    assert samples["time_ms"].tolist() == [0, 10, 20, 30]
    assert samples["scroll_y"].tolist() == [0, 100, 100, 700]


def test_an_empty_column_is_no_scroll(saved):
    assert "scroll_y" not in read_samples(saved("time_ms,x,y,scroll_y", "0,5,6,", "10,5,6,"))


def test_fixations_inherit_the_scroll_in_time_order(saved):
    path = saved("trial,start_ms,end_ms,x,y,scroll_y", "1,400,500,5,6,", "1,0,90,5,6,80")
    assert read_fixations(path)["scroll_y"].tolist() == [80, 80]


@pytest.mark.parametrize("heading", ["scroll_y", "Top"])
def test_a_mapping_takes_the_scroll_even_from_the_row_of_a_message(saved, heading):
    rows = ["0,5,6,0,", "5,,,250,wheel", "10,5,6,-1,", "20,5,6,,", "30,5,6,0,"]
    named = {"scroll_y": heading} if heading == "Top" else {}
    columns = {"time": "T", "x": "X", "y": "Y", "message": "Note", "missing": ["-1", "0"], **named}
    path = saved(f"T,X,Y,{heading},Note", *rows)
    (recording,) = read_recordings(path, ReaderSettings(columns=columns))
    assert recording.samples["scroll_y"].tolist() == [0, 250, 250, 0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,10,5,6,0.25", "share of the document"),
        ("1,10,5,6,-900", "rise as the reader scrolls down"),
        ("1,10,5,6,down", "scroll_y"),
        (",10,,,300", "is in no trial"),
    ],
)
def test_what_is_not_pixels_above_the_screen_is_refused_by_its_line(saved, row, cause):
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read_samples(saved("trial,time_ms,x,y,scroll_y", "1,0,5,6,", row))

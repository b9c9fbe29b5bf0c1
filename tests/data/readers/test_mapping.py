import numpy as np
import pytest
from pydantic import ValidationError

from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning

SCREEN = Screen(size_px=(1000, 800))


@pytest.fixture
def mapped(tmp_path):
    def read(lines, screen=SCREEN, **columns):
        (tmp_path / "gaze.txt").write_text("\n".join([*lines, ""]), encoding="utf-8")
        settings = ReaderSettings(columns={"time": "T", "x": "GX", "y": "GY"} | columns)
        return read_recordings(tmp_path / "gaze.txt", settings, screen)

    return read


@pytest.mark.parametrize(
    ("coordinates", "origin", "cells"),
    [
        ("pixels", "top-left", "250,200"),
        ("pixels", "bottom-left", "250,600"),
        ("pixels", "centre", "-250,200"),
        ("normalised", "top-left", "0.25,0.25"),
        ("normalised", "bottom-left", "0.25,0.75"),
        ("normalised", "centre", "-0.5,0.5"),
    ],
)
def test_any_coordinates_become_pixels_from_the_top_left(mapped, coordinates, origin, cells):
    lines = ["T,GX,GY,x", f"1.5,{cells},9"]
    (recording,) = mapped(lines, time_unit="s", coordinates=coordinates, origin=origin)
    assert recording.samples.iloc[0].tolist() == [1500, "1", 250, 200]


def test_other_coordinates_need_the_size_of_the_screen(mapped):
    with pytest.raises(InputError, match=r"screen\.size_px"):
        mapped(["T,GX,GY", "0,5,5"], Screen(), origin="centre")


def test_codes_and_validity_mark_lost_samples(mapped):
    rows = ["0,5,5,3,1.0", "1,0,5,0,1", "2,0,0,3,1", "3,-999,5,3,1", "4,lost,lost,3,1", "5,5,5,3,0"]
    (recording,) = mapped(
        ["T,GX,GY,P,OK", *rows], pupil="P", validity="OK", valid=[1], missing=[0, -999, "lost"]
    )
    np.testing.assert_equal(recording.samples["y"].to_numpy(), [5, 5, *[np.nan] * 4])
    np.testing.assert_equal(recording.samples["pupil"].to_numpy(), [3, *[np.nan] * 5])


def test_codes_that_make_every_sample_invalid_are_doubted(mapped):
    with pytest.warns(InputWarning, match="OK, which holds good"):
        mapped(["T,GX,GY,OK", "0,5,5,good"], validity="OK")


def test_messages_mark_each_participants_trials(mapped):
    rows = ["A,0,5,5,", "A,9,,,TRIALID a", "A,10,5,5,", "B,0,5,5,TRIALID b", "B,10,5,5,TRIALID b"]
    first, second = mapped(["Who,T,GX,GY,Note", *rows], participant="Who", message="Note")
    assert first.samples["trial"].isna().tolist() == [True, False]
    assert first.trials[["trial", "participant"]].to_numpy().tolist() == [["a", "A"]]
    assert second.samples["trial"].tolist() == ["b", "b"]


def test_a_misspelt_heading_gets_a_suggestion(mapped):
    with pytest.raises(InputError, match=r"lacks GazeY\. Should 'Gaze_Y2'"):
        mapped(["T,GX,Gaze_Y2", "0,5,5"], y="GazeY")


def test_an_eye_needs_both_coordinates():
    with pytest.raises(ValidationError, match="left_x and left_y"):
        ReaderSettings(columns={"left_x": "LX"})

import numpy as np
import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.screen import Screen
from relgaze.errors import InputError

POINT = "left_gaze_point_on_display_area"


def dump(path, separator, point, headings=(POINT,), times=(5000000, 5010000, 5020000)):
    lost = point.replace("0.25", "nan").replace("0.5", "nan")
    rows = [
        ("device_time_stamp", *headings, "left_gaze_point_validity"),
        *zip(map(str, times), (point, lost, point), ("1", "0", "False"), strict=True),
    ]
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "form",
    [
        (";", "(0.25, 0.5)"),
        ("; ", "(0.25, 0.5)"),
        (";", "(0,25, 0,5)"),
        (",", '"(0.25, 0.5)"'),
        (",", "(0.25, 0.5)"),
        (",", '"[0.25,0.5]"'),
        ("\t", "[0.25 0.5 ]"),
        (",", "0.25,0.5", (f"{POINT}_x", f"{POINT}_y")),
        (";", "(0.25, 0.5)", (POINT,), ("5.00", "5.01", "5.02")),
    ],
    ids=str,
)
def test_points_become_pixels_however_they_were_saved(tmp_path, form):
    (recording,) = read_recordings(dump(tmp_path / "d", *form), screen=Screen(size_px=(800, 600)))
    expected = [[5000, 200, 300], [5010, np.nan, np.nan], [5020, np.nan, np.nan]]
    np.testing.assert_allclose(recording.samples[["time_ms", "left_x", "left_y"]], expected)


def test_fractions_of_an_unknown_screen_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"screen\.size_px"):
        read_recordings(dump(tmp_path / "d", ";", "(0.25, 0.5)"))

"""A spreadsheet's last row of sums becomes neither a participant nor a trial."""

import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.readers.plain import read_words
from relgaze.data.screen import Screen
from relgaze.errors import InputError
from tests.tracker_logs import FILES

IDS = "RECORDING_SESSION_LABEL|TRIAL_INDEX"
FIXATIONS = "CURRENT_FIX_START|CURRENT_FIX_DURATION|CURRENT_FIX_X|CURRENT_FIX_Y"
REPORT = f"{IDS}|{FIXATIONS}\np1|1|0|200|5|5\np1|1|300|200|9|5\n"


def read_gaze(path):
    return read_recordings(path, None, Screen(size_px=(1000, 500)))


def written(text, folder):
    (path := folder / "table.txt").write_text(text.replace("|", "\t"), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("read", "rows", "sums", "what"),
    [
        (read_gaze, REPORT, "Total|2|300|400|14|10", "participant"),
        (read_gaze, REPORT, "Grand Total|||400||", "participant"),
        (
            read_gaze,
            f"TRIAL_INDEX|{FIXATIONS}\n1|0|200|5|5\n1|300|200|9|5\n",
            "Sum:|300|400|14|10",
            "trial",
        ),
        (
            read_gaze,
            f"{IDS}|TIMESTAMP|LEFT_GAZE_X|LEFT_GAZE_Y\np1|1|2|5|5\np1|1|4|5|5\n",
            "Mean|1|3|5|5",
            "participant",
        ),
        (
            read_words,
            f"{IDS}|IA_ID|IA_LEFT|IA_TOP|IA_RIGHT|IA_BOTTOM\np1|1|1|0|0|5|5\np1|1|2|5|0|9|5\n",
            "Total|2|3|5|0|14|10",
            "participant",
        ),
        (read_gaze, FILES["eprime-tobii"], "Total|41|-0.6|-0.8|4|-0.5|-0.8|4|2", "participant"),
    ],
)
def test_the_row_is_refused_by_its_line(tmp_path, read, rows, sums, what):
    assert len(read(written(rows, tmp_path)))
    with pytest.raises(InputError, match=rf"line 4.* is no {what}, but sums up"):
        read(written(f"{rows}{sums}\n", tmp_path))


def test_someone_of_such_a_name_with_several_rows_is_a_participant(tmp_path):
    report = written(f"{REPORT}Sum|1|0|200|5|5\nSum|1|300|200|9|5\n", tmp_path)
    assert [each.participant for each in read_gaze(report)] == ["p1", "Sum"]

import pandas as pd
import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.readers.plain import read_fixations, read_words
from relgaze.errors import InputError, InputWarning

FIXATIONS = pd.DataFrame(
    {
        "RECORDING_SESSION_LABEL": ["007", "007", "008"],
        "TRIAL_INDEX": 1,
        "EYE_USED": "RIGHT",
        "CURRENT_FIX_INDEX": [1, 2, 1],
        "CURRENT_FIX_START": [8, 240, 6],
        "CURRENT_FIX_END": [206, 420, 104],
        "CURRENT_FIX_DURATION": [200, 182, 100],
        "CURRENT_FIX_X": ["101,5", ".", "99,0"],
        "CURRENT_FIX_Y": ["300,2", ".", "280,4"],
        "NEXT_SAC_DIRECTION": ["RIGHT", ".", "."],
    }
)


def as_report(table, path):
    table.to_csv(path / "report.xls", sep="\t", index=False, encoding="utf-16")
    return path / "report.xls"


@pytest.mark.parametrize(
    ("read", "report", "plain"),
    [
        (read_fixations, "fixation_report.csv", "fixations.csv"),
        (read_words, "interest_area_report.csv", "words.csv"),
    ],
)
def test_real_reports_equal_their_plain_tables(shared_data, read, report, plain):
    folder = shared_data / "onestop"
    expected = pd.read_csv(folder / plain, keep_default_na=False)
    found = read(folder / report)[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_each_session_is_a_recording_with_trials_of_its_own(tmp_path):
    first, second = read_recordings(as_report(FIXATIONS, tmp_path))
    assert (first.participant, second.participant) == ("007", "008")
    assert [*first.trials["trial"], *second.trials["trial"]] == ["007_1", "008_1"]
    assert first.fixations["end_ms"].tolist() == [208, 422]
    assert first.fixations.loc[0, ["x", "y", "eye"]].tolist() == [101.5, 300.2, "right"]
    assert first.fixations.loc[1, ["x", "NEXT_SAC_DIRECTION"]].isna().all()


def test_without_durations_the_last_sample_is_added_as_the_times_suggest(tmp_path):
    report = as_report(FIXATIONS.drop(columns="CURRENT_FIX_DURATION"), tmp_path)
    with pytest.warns(InputWarning, match="2 ms"):
        fixations = read_fixations(report)
    assert (fixations["end_ms"] - fixations["start_ms"]).tolist() == [200, 182, 100]


def test_times_with_thousands_separators_are_not_read_as_fractions(tmp_path):
    report = FIXATIONS.assign(CURRENT_FIX_START="1,008", CURRENT_FIX_X=5, CURRENT_FIX_Y=5)
    with pytest.raises(InputError, match="'1,008' is ambiguous"):
        read_fixations(as_report(report, tmp_path))


def test_a_variable_called_trial_does_not_join_sessions(tmp_path):
    fixations = read_fixations(as_report(FIXATIONS.assign(trial=5), tmp_path))
    assert fixations["trial"].tolist() == ["007_1", "007_1", "008_1"]


@pytest.mark.parametrize(
    ("absent", "message"),
    [
        ("RECORDING_SESSION_LABEL", "line 4.*several sessions"),
        ("TRIAL_INDEX", "which trial"),
        ("CURRENT_FIX_Y", "lacks CURRENT_FIX_Y"),
    ],
)
def test_a_report_that_lacks_a_column_says_which(tmp_path, absent, message):
    with pytest.raises(InputError, match=message):
        read_recordings(as_report(FIXATIONS.drop(columns=absent), tmp_path))


def test_interest_areas_keep_their_numbers_and_skip_trials_without_any(tmp_path):
    areas = pd.DataFrame(
        [[1, 2, '"Yes,', 0, 0, 50, 20], [1, 3, 'NA"', 50, 0, 90, 20], [2, *"......"]],
        columns=["TRIAL_INDEX", "IA_ID", "IA_LABEL", "IA_LEFT", "IA_TOP", "IA_RIGHT", "IA_BOTTOM"],
    )
    words = read_words(as_report(areas.assign(sentence="Yes, it is."), tmp_path))
    assert words.iloc[:, :3].to_numpy().tolist() == [["1", 2, '"Yes,'], ["1", 3, 'NA"']]
    assert "sentence" not in words

from dataclasses import replace

import pandas as pd
import pytest

from benchmarks.measure_agreement import STRIPPED, stripped_agreement
from relgaze.analysis.words import assign_words
from relgaze.data.readers import read_recordings
from relgaze.data.readers.plain import read_fixations, read_words
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.analyzing.stages import analyze_recording

TIMES = ["CURRENT_FIX_START", "CURRENT_FIX_END"]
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
        (["TRIAL_INDEX", "CURRENT_FIX_INDEX", *TIMES], "which trial"),
        (["CURRENT_FIX_DURATION", "CURRENT_FIX_END"], "how long"),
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


def written(path, *lines):
    (path / "lines.xls").write_text("".join(x.replace("|", "\t") + "\n" for x in lines), "utf-8")
    return path / "lines.xls"


def test_experiment_builders_index_is_a_variable_beside_the_trial_index(tmp_path):
    report = pd.concat([pd.DataFrame({"Trial_Index_": [5, 5, 6]}), FIXATIONS], axis=1)
    fixations = read_fixations(as_report(report, tmp_path))
    assert fixations["trial"].tolist() == ["007_1", "007_1", "008_1"]
    assert fixations["Trial_Index_"].tolist() == ["5", "5", "6"]


def test_without_an_index_a_trial_begins_where_the_clock_does(tmp_path):
    report = FIXATIONS.drop(columns=["TRIAL_INDEX", "CURRENT_FIX_INDEX"]).iloc[[0, 1, 0, 0, 2]]
    with pytest.warns(InputWarning, match="4 in all"):
        fixations = read_fixations(as_report(report, tmp_path))
    assert fixations["trial"].tolist() == ["007_1", "007_1", "007_2", "007_3", "008_1"]


def test_without_times_the_index_gives_the_order_and_no_time_is_made_up(tmp_path):
    with pytest.warns(InputWarning, match="times are not known"):
        fixations = read_fixations(as_report(FIXATIONS.drop(columns=TIMES)[::-1], tmp_path))
    assert fixations["duration_ms"].tolist() == [100, 200, 182]
    assert fixations[["start_ms", "end_ms"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("labels", "texts"),
    [
        (['"Go"', '"."', "."], ["Go", ".", ""]),
        (["Go", ".", "We"], ["Go", ".", "We"]),
        ([".", ".", "."], ["", "", ""]),
    ],
)
def test_a_full_stop_is_told_from_a_missing_label(tmp_path, labels, texts):
    rows = [f"1|{at}|{label}|{at}0|0|{at}9|20" for at, label in enumerate(labels, 1)]
    header = "TRIAL_INDEX|IA_ID|IA_LABEL|IA_LEFT|IA_TOP|IA_RIGHT|IA_BOTTOM"
    assert read_words(written(tmp_path, header, *rows))["text"].tolist() == texts


@pytest.mark.parametrize("dropped", STRIPPED.values(), ids=STRIPPED)
def test_real_reports_without_some_columns_still_give_data_viewers_measures(shared_data, dropped):
    agreement = stripped_agreement(shared_data / "onestop", dropped)
    assert len(agreement) > 1000
    assert agreement.all(axis=None)


@pytest.fixture
def by_area(tmp_path):
    """A recording that knows each fixation's area and duration alone, and its four words."""
    area = "CURRENT_FIX_INTEREST_AREA"
    header = f"TRIAL_INDEX|CURRENT_FIX_DURATION|{area}_ID|{area}_LABEL"
    rows = ["1|200|1|Snow", "1|150|.|.", "1|210|4|left.", "1|300|2|fell."]
    areas = ["1|1|Snow", "1|2|fell.", "1|3|We", "1|4|left."]
    with pytest.warns(InputWarning, match="cannot be had"):
        (recording,) = read_recordings(written(tmp_path, header, *rows))
    with pytest.warns(InputWarning, match="no boxes"):
        return recording, read_words(written(tmp_path, "TRIAL_INDEX|IA_ID|IA_LABEL", *areas))


def test_what_needs_a_position_stays_empty(by_area):
    recording, words = by_area
    tables = analyze_recording(replace(recording, words=words))
    assert tables["words"]["skipped"].tolist() == [False, True, True, False]
    assert tables["words"].loc[3, "go_past_ms"] == 510
    assert tables["sentences"]["total_time_ms"].tolist() == [500, 210]
    for name, columns in {
        "words": ["line", "landing_letters", "launch_letters"],
        "sentences": ["thorough_reading_ms", "read_share"],
        "sharing": ["line_count", "width_px"],
        "visits": ["saccade_in_px", "landing_px"],
    }.items():
        assert tables[name][columns].isna().all(axis=None)


def test_the_fixated_words_alone_give_no_skipping_and_no_item(by_area):
    with pytest.warns(InputWarning, match="unfixated words have no rows"):
        tables = analyze_recording(by_area[0])
    assert tables["words"]["total_time_ms"].tolist() == [200, 300, 210]
    assert tables["words"]["skipped"].isna().all()
    assert tables["trials"][["item", "word_count"]].isna().all(axis=None)
    assert tables["visits"]["sentence_length"].isna().all()


def test_labels_settle_the_numbering_and_expose_another_text(by_area):
    recording, words = by_area
    placed = assign_words(recording.fixations, words.assign(word=[10, 20, 30, 40]))
    assert placed["word"].dropna().tolist() == [10, 40, 20]
    with pytest.raises(InputError, match="not the words of the same numbers"):
        assign_words(recording.fixations, words.assign(text=[*"abcd"]))


def test_a_sample_report_gives_each_sessions_own_eyes_messages_and_variables(tmp_path):
    gaze = "|".join(f"{eye}_GAZE_{axis}" for eye in ("LEFT", "RIGHT") for axis in "XY")
    both, right = read_recordings(
        written(
            tmp_path,
            f"RECORDING_SESSION_LABEL|TRIAL_INDEX|TIMESTAMP|{gaze}|SAMPLE_MESSAGE|Trial_Index_|item",
            "a|1|1000|100.5|200|102|203|SHOWN;TONE|7|x",
            "a|1|1002|.|.|104|205|.|7|x",
            "a|2|5000|110|210|112|213|SHOWN|8|y",
            "b|1|300|.|.|50|60|.|7|x",
            "b|1|302|.|.|51|61|.|7|x",
        )
    )
    assert both.samples["left_x"].fillna(0).tolist() == [100.5, 0, 110]
    assert both.messages.to_numpy().tolist() == [[1000, "SHOWN"], [1000, "TONE"], [5000, "SHOWN"]]
    trials = both.trials[["trial", "item", "Trial_Index_"]]
    assert trials.to_numpy().tolist() == [["a_1", "x", "7"], ["a_2", "y", "8"]]
    assert list(right.samples.filter(regex="_[xy]$")) == ["right_x", "right_y"]

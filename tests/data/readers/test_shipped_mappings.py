"""Invented files in the form that each maker's program writes."""

import pytest

from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.readers.mappings.shipped import recognise, shipped_mappings
from relgaze.data.screen import Screen
from relgaze.data.settings_file import read_settings
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.config import Config
from tests.tracker_logs import FILES, LEGACY, PYGAZE, both

SCREEN = Screen(size_px=(1000, 500))


@pytest.fixture
def read(tmp_path):
    def read(text, settings=None):
        (path := tmp_path / "log.txt").write_text(text.replace("|", "\t"))
        (recording,) = read_recordings(path, settings, SCREEN)
        return recording

    return read


@pytest.mark.parametrize("format", FILES)
def test_a_file_is_recognised_and_a_copy_of_its_mapping_reads_the_same(read, tmp_path, format):
    recording = read(FILES[format])
    samples = recording.samples
    x, y = (samples.filter(regex=f"(^|_){axis}$").iloc[:, 0] for axis in "xy")
    assert (recording.format, x.isna().tolist()) == (format, [False, True])
    assert (x[0], y[0], samples["time_ms"].diff()[1]) == pytest.approx((400, 100, 20), abs=1e-3)
    (config := tmp_path / "config.yaml").write_text(shipped_mappings()[format].text)
    copied = read(FILES[format], read_settings(config, Config).readers)
    assert copied.format == "mapped-samples"
    assert copied.samples.equals(samples)


def test_smi_states_its_screen_and_participant_and_its_messages_mark_trials(read):
    recording = read(FILES["smi-samples"])
    assert recording.screen == Screen(size_px=(1680, 1050), size_cm=(47.4, 29.7), distance_cm=70)
    assert (recording.participant, recording.trials["trial"].tolist()) == ("P07", ["12"])
    assert recording.messages.to_numpy().tolist() == [[990, "TRIALID 12"]]


def test_smis_events_give_each_eyes_fixations(read):
    fixations = read(
        "Table Header for Fixations:\n"
        "Event Type|Trial|Number|Start|End|Duration|Location X|Location Y|Plane\n\n"
        "Table Header for User Events:\nEvent Type|Trial|Number|Start|Description\n\n"
        "UserEvent|1|1|900000|# Message: TRIALID 3\nFixation L|1|1|1000000|1200000|200000|5|6|-1\n"
        "Saccade L|1|1|1200000|1220000|20000|5|6|7|8|9|1\n"
        "Fixation R|1|1|1000000|1210000|210000|7|8|-1\n"
    ).fixations[["trial", "eye", "end_ms", "x"]]
    assert fixations.to_numpy().tolist() == [["3", "left", 1200, 5], ["3", "right", 1210, 7]]


def test_opensesames_messages_give_trials_and_their_variables(read):
    trials = read(FILES["pygaze-tobii"]).trials
    assert trials[["start_ms", "end_ms", "item"]].to_numpy().tolist() == [[0, 40, "7"]]
    assert read(FILES["pygaze-eyetribe"]).messages.to_numpy().tolist() == [[990, "start_trial 4"]]
    assert read(FILES["gazepoint-open-gaze"]).messages.empty


@pytest.mark.parametrize("marks", [True, False])
def test_each_of_old_pygazes_recordings_has_its_own_clock(read, marks):
    def part(name, x):
        rows = "".join(f"{time}.0|{x}|9|0|{x}|9|0|0.3|0.1|\n" for time in (0, 20, 40))
        return LEGACY + rows + (f"10.0|||||||||start_trial {name}\n" if marks else "")

    samples = read(part("a", 5) + part("b", 6)).samples.dropna(subset="trial")
    by_trial = samples.groupby("trial", observed=True)["left_x"].agg(list).to_dict()
    # A marked trial lasts until the next begins.
    assert by_trial == ({"a": [5, 5, 6], "b": [6, 6]} if marks else {"1": [5] * 3, "2": [6] * 3})


def test_gazepoints_fixations_are_not_taken_for_samples(read):
    header = "TIME(2021/03/04 09:00:00)|FPOGX|FPOGY|FPOGS|FPOGD|FPOGID|BPOGX|BPOGY|BPOGV\n"
    recording = read(f"{header}0.25|0.4|0.2|0|0.25|1|0.1|0.1|1\n0.5|0.5|0.2|0.3|0.2|2|0.1|0.1|1\n")
    fixations = recording.fixations[["start_ms", "end_ms", "x"]].to_numpy().tolist()
    assert fixations == [[0, 250, 400], [300, 500, 500]]


def test_psychopys_columns_are_not_taken_for_pygazes():
    header = f"TimeStamp|{PYGAZE}|{both('PupilSize@|PupilValidity@')}|Event\n"
    assert recognise(header.replace("|", "\t")) is None


def test_scene_camera_gaze_never_passes_for_screen_gaze(read):
    with pytest.warns(InputWarning, match="moves with the head"):
        read("timestamp [ns]|gaze x [px]|gaze y [px]\n5000000|400|100\n10000000|400|100\n")
    with pytest.raises(InputError, match="gaze_positions_on_surface"):
        read("gaze_timestamp|norm_pos_x|norm_pos_y\n1.00|0.5|0.5\n1.01|0.5|0.5\n")


def by(**mapping):
    return ReaderSettings(columns=mapping)


def test_a_short_row_is_a_message_even_if_a_spreadsheet_padded_it(read):
    rows = "t|type|gx|gy|more\n0|SMP|5|5|1\n5|MSG|page 1\n7|MSG|page 2||\n20|SMP|5|5|1\n"
    recording = read(rows, by(time="t", x="gx", y="gy"))
    assert recording.messages.to_numpy().tolist() == [[5, "page 1"], [7, "page 2"]]
    assert len(recording.samples) == 2


def test_rows_are_picked_by_type_and_a_wrong_type_is_named(read):
    rows = "type|t|gx|gy\nG|0|5|5\nMOUSE|3|9|9\nKEY|4|space|down|shift\ng.|20|6|6\n"
    columns = {"time": "t", "x": "gx", "y": "gy", "row_type": "type"}
    assert read(rows, by(**columns, gaze_rows="G")).samples["x"].tolist() == [5, 6]
    with pytest.raises(InputError, match=r"no row of the type SMP.*'MOUSE'"):
        read(rows, by(**columns, gaze_rows="SMP"))


def test_a_message_without_a_time_is_not_lost_in_silence(read):
    with pytest.warns(InputWarning, match="line 5: this message has no time"):
        read(FILES["pygaze-eyetribe"] + "MSG|||too early\n")


@pytest.mark.parametrize("time", ["clock (*)", "Clock (2020-05-06 11:12)", "other | clock (*"])
def test_a_heading_is_matched_by_pattern(read, time):
    rows = "Clockwork|Clock (2021-01-02 10:00)|gx|gy\n1|10|5|5\n2|30|5|5\n"
    assert read(rows, by(time=time, x="gx", y="gy")).samples["time_ms"].tolist() == [10, 30]


@pytest.mark.parametrize("cell", ['"(-300, -200)"', "(-300, -200)", '"[-300 -200]"'])
def test_tuples_around_a_centre_with_y_downward(read, cell):
    mapping = by(time="t", x="at", y="at", origin="centre-y-down")
    samples = read(f"t,at\n0,{cell}\n20,{cell}\n", mapping).samples
    assert samples.loc[0, ["x", "y"]].tolist() == [200, 50]


def test_a_mapping_by_number_leaves_known_tables_alone(read):
    mapping = by(header=False, time=3, x=1, y=2)
    assert read("5|6|0\n5|6|20\n", mapping).samples["time_ms"].tolist() == [0, 20]
    assert read("time_ms|x|y\n0|5|6\n20|5|6\n", mapping).format == "plain-samples"


def test_a_table_of_fixations(read):
    rows = "on|len|fx|fy|which|note\n0.5||||| start_trial 9\n1.0|200|5|6|L|\n1.25|100|7|8|L|\n"
    mapping = by(
        time="on",
        time_unit="s",
        duration="len",
        duration_unit="ms",
        x="fx",
        y="fy",
        eye="which",
        message="note",
    )
    fixations = read(rows, mapping).fixations[["trial", "start_ms", "end_ms", "x", "eye"]]
    assert fixations.to_numpy().tolist() == [
        ["9", 1000, 1200, 5, "left"],
        ["9", 1250, 1350, 7, "left"],
    ]

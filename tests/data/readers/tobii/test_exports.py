import numpy as np
import pandas as pd
import pytest

from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

TIMES = 100 + np.arange(30) * 10 / 3
GAZE = [f"Gaze point {eye} {axis}" for eye in ("left", "right") for axis in "XY"]
VALIDITY = ["Validity left", "Validity right"]
EVENTS = ["Event", "Event value"]
OWNERS = ["Participant name", "Recording name"]


def pro_lab(participant="007", name="Rec1"):
    """Two stimuli of 15 samples at 300 Hz, each with a fixation of 12. Sample 13 is lost."""
    row = np.arange(30)
    samples = pd.DataFrame(
        {
            "Recording timestamp": TIMES.round(),
            "Eyetracker timestamp": (TIMES * 1000 + 5e9).round(),
            "Sensor": "Eye Tracker",
            **{
                heading: np.where(row == 13, np.nan, value)
                for heading, value in zip(GAZE, (100, 200, 110, 204), strict=True)
            },
            **dict.fromkeys(VALIDITY, np.where(row == 13, "Invalid", "Valid")),
            "Presented Stimulus name": np.where(row < 15, "one", "two"),
            "Eye movement type": np.where(row % 15 < 12, "Fixation", "Saccade"),
            "Eye movement type index": row // 15 + 1,
            "Gaze event duration": np.where(row % 15 < 12, 40, 10),
        }
    )
    others = pd.DataFrame(
        [
            (0, "RecordingStart", None, None, None),
            (100, "ImageStimulusStart", "one", None, None),
            (121, None, None, "Mouse", 5),
            (149, "ImageStimulusEnd", "one", None, None),
            (150, "TextStimulusStart", "two", None, None),
            (160, "Custom", "begin 7", None, None),
            (201, "RecordingEnd", None, None, None),
        ],
        columns=["Recording timestamp", *EVENTS, "Sensor", "Mouse position X"],
    )
    rows = pd.concat([others, samples]).sort_values("Recording timestamp", kind="stable")
    return rows.assign(**dict(zip(OWNERS, (participant, name), strict=True)))


@pytest.fixture
def read(tmp_path):
    def read(rows, settings=None, above="", cut=None):
        text = above + rows.to_csv(sep="\t", index=False, float_format="%.12g", lineterminator="\n")
        (tmp_path / "export.csv").write_text(text[:cut], encoding="utf-8")
        return read_recordings(tmp_path / "export.csv", settings)

    return read


@pytest.mark.parametrize(
    "absent",
    [
        [],
        ["Sensor"],
        ["Sensor", *VALIDITY, "Eyetracker timestamp"],
        [*EVENTS, "Sensor"],
        ["Event value"],
        ["Presented Stimulus name"],
        ["Eye movement type index", "Gaze event duration"],
    ],
    ids=str,
)
def test_any_choice_of_columns_gives_the_same_recording(read, absent):
    (recording,) = read(pro_lab().drop(columns=absent))
    samples, fixations = recording.samples, recording.fixations
    assert (recording.format, recording.participant) == ("tobii-pro-lab", "007")
    np.testing.assert_allclose(samples["time_ms"], TIMES, atol=0.5)
    assert np.flatnonzero(samples["left_x"].isna()).tolist() == [13]
    assert samples["trial"].tolist() == ["1"] * 15 + ["2"] * 15
    assert recording.trials["item"].tolist() == ["one", "two"]
    assert fixations["trial"].tolist() == ["1", "2"]
    expected = [[100, 140, 105, 202], [150, 190, 105, 202]]
    np.testing.assert_allclose(fixations[["start_ms", "end_ms", "x", "y"]], expected, atol=0.5)


@pytest.mark.parametrize(
    ("unit", "scale"), [("", 1), ("", 1000), (" [ms]", 1), (" [μs]", 1000), (" [µs]", 1000)]
)
def test_time_is_in_milliseconds_with_its_fractions(read, unit, scale):
    rows = pro_lab()
    rows[f"Recording timestamp{unit}"] = rows.pop("Recording timestamp") * scale
    (recording,) = read(rows)
    np.testing.assert_allclose(recording.samples["time_ms"], TIMES, atol=0.001)
    assert recording.messages.iloc[1].tolist() == [100, "ImageStimulusStart one"]


def test_a_tracker_clock_that_disagrees_is_not_used(read):
    rows = pro_lab()
    rows["Eyetracker timestamp"] += 1e6 * (rows["Recording timestamp"] > 150)
    assert read(rows)[0].samples["time_ms"].tolist() == TIMES.round().tolist()


def test_several_recordings_keep_their_own_events(read):
    recordings = read(pd.concat([pro_lab(), pro_lab("007", "Rec2"), pro_lab("7", "Rec2")]))
    names = [(each.participant, each.name) for each in recordings]
    assert names == [("007", "Rec1"), ("007", "Rec2"), ("7", "Rec2")]
    assert {(len(each.samples), len(each.messages)) for each in recordings} == {(30, 6)}


def test_recordings_without_names_are_told_apart_by_their_clocks(read):
    rows = pro_lab().drop(columns=OWNERS)
    later = rows.assign(**{"Recording timestamp": rows["Recording timestamp"] + 5000})
    with pytest.warns(InputWarning, match="time starts again"):
        recordings = read(pd.concat([later, rows]))
    assert [(len(each.samples), len(each.messages)) for each in recordings] == [(30, 6)] * 2


def test_configured_messages_outrank_stimuli(read):
    (recording,) = read(pro_lab(), ReaderSettings(trials={"start": "begin"}))
    assert recording.samples["trial"].dropna().tolist() == ["7"] * 12


def test_an_export_of_fixations_alone_has_no_samples(read):
    rows = pro_lab().drop(columns=GAZE).assign(**{"Fixation point X": 7, "Fixation point Y": 8})
    (recording,) = read(rows)
    assert recording.samples.empty
    assert recording.fixations[["x", "y"]].to_numpy().tolist() == [[7, 8]] * 2


def test_a_cut_off_export_yields_its_whole_rows(read):
    with pytest.warns(InputWarning, match="cut off"):
        assert len(read(pro_lab().iloc[:-1], cut=-20)[0].samples) == 29


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename(columns={c: f"{c} (MCSnorm)" for c in GAZE}), "gaze in pixels"),
        (lambda rows: rows.replace("Valid", "Perhaps"), "'Perhaps' is none of Tobii's codes"),
        (lambda rows: rows[rows["Sensor"] != "Eye Tracker"], "without samples"),
        (lambda rows: rows.loc[:, ~rows.columns.str.contains("timestamp")], "without time stamps"),
    ],
)
def test_an_export_that_cannot_be_read_says_why(read, change, message):
    with pytest.raises(InputError, match=message):
        read(change(pro_lab()))


def test_studio_3(read):
    rows = pd.DataFrame(
        {
            "RecordingResolution": "1280 x 1024",
            "MediaName": "a.png",
            "MediaPosX (ADCSpx)": 40,
            "MediaPosY (ADCSpx)": 10,
            "RecordingTimestamp": [0, 5, 13, 22, 30, 38],
            "StudioEvent": ["ImageStart", *[None] * 5],
            "FixationIndex": [None, 1, 1, None, None, None],
            "GazeEventType": ["Unclassified", "Fixation", "Fixation", *["Unclassified"] * 3],
            "FixationPointX (MCSpx)": [None, 60, 60, None, None, None],
            "FixationPointY (MCSpx)": [None, 90, 90, None, None, None],
            "GazePointX (MCSpx)": 1,
            "GazePointY (MCSpx)": 1,
            "GazePointX (ADCSpx)": [None, 99, 101, 300, -9999, None],
            "GazePointY (ADCSpx)": [None, 99, 101, 300, -9999, None],
            "ValidityLeft": [None, 0, 4, 2, 0, 4],
            "ValidityRight": [None, 0, 0, 2, 0, 4],
        }
    )
    (recording,) = read(rows)
    assert (recording.format, recording.screen.size_px) == ("tobii-studio", (1280, 1024))
    np.testing.assert_equal(recording.samples["x"].to_numpy(), [99, 101, np.nan, np.nan, np.nan])
    assert recording.fixations[["x", "y"]].to_numpy().tolist() == [[100, 100]]
    assert recording.trials["item"].tolist() == ["a.png"]


def test_old_studio_without_validity_loses_samples_by_their_codes(read):
    rows = pd.DataFrame(
        {
            "Timestamp": [0, 20, 40, 60],
            "GazePointXLeft": [-5, -1280, -1, -1920],
            "GazePointYLeft": [-1, -1024, -1, -1080],
            "PupilLeft": [3.5, -1, -1, -1],
        }
    )
    (recording,) = read(rows, above="Participant:\t 007\nRecording resolution:\t 1280 x 1024\n\n")
    assert (recording.participant, recording.screen.size_px) == ("007", (1280, 1024))
    assert recording.samples.iloc[0, 2:].tolist() == [-5, -1, 3.5]
    assert recording.samples.iloc[1:, 2:].isna().all(axis=None)

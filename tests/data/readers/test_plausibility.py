import gzip
import json

import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.fixations import find_fixations
from relgaze.analysis.quality import measure_quality
from relgaze.data.readers import read_recordings, tobii
from relgaze.data.readers.plain import read_fixations, read_trials, read_words
from relgaze.data.readers.summary import rate_hz
from relgaze.data.recording import Recording
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.analyzing.stages import analyze_recording
from tests.invented_gaze import SCREEN

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

ROW = np.arange(60)
GAZE = pd.DataFrame({"time_ms": 1000 + 10 * ROW, "x": 500, "y": 250})
FIXATIONS = pd.DataFrame({"trial": "a", "start_ms": 300 * ROW, "end_ms": 300 * ROW + 250})
FIXATIONS = FIXATIONS.assign(x=100 + 15 * ROW, y=200)
PRO_LAB = {"time_ms": "Recording timestamp", "x": "Gaze point X", "y": "Gaze point Y"}


@pytest.fixture
def write(tmp_path):
    def write(rows):
        text = rows if isinstance(rows, str) else rows.to_csv(sep="\t", index=False)
        (tmp_path / "gaze.tsv").write_bytes(text.encode())
        return tmp_path / "gaze.tsv"

    return write


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (FIXATIONS.assign(start_ms=0.3 * ROW, end_ms=0.3 * ROW + 0.25), "look like seconds"),
        (FIXATIONS.assign(start_ms=3e5 * ROW, end_ms=3e5 * ROW + 2e5), "look like microseconds"),
        (FIXATIONS.assign(x=0.5, y=0.25), "fractions of the screen"),
        (FIXATIONS.assign(accepted=False), "60 of 60 fixations are marked as rejected"),
        (GAZE.assign(x=np.where(ROW < 2, 500, np.nan)), "only 2 of 60 samples"),
        (GAZE.assign(x=np.nan).rename(columns=PRO_LAB), "only 0 of 60 samples"),
        (GAZE.assign(x=10 * ROW - 400, y=-90), "off the screen.*origin"),
        (GAZE.assign(time_ms=ROW / 100), "such as seconds"),
        (GAZE.assign(time_ms=10 * ROW + 200 * (ROW // 14)), "100.0 Hz.*span gives 42.4 Hz"),
    ],
)
def test_an_implausible_recording_is_questioned(write, rows, message):
    with pytest.warns(InputWarning, match=message):
        read_recordings(write(rows))


def test_fixations_for_measures_are_questioned_too(write):
    with pytest.warns(InputWarning, match="look like seconds"):
        read_fixations(write(FIXATIONS.assign(start_ms=ROW, end_ms=ROW + 0.25)))


def test_an_analysis_that_rejects_nearly_all_says_why():
    recording = Recording("test", fixations=FIXATIONS.assign(end_ms=300 * ROW + 17), screen=SCREEN)
    with pytest.warns(InputWarning) as caught:
        analyze_recording(recording)
    assert "60 of 60 fixations were rejected, mostly as 'too short'" in str(caught[0].message)


@pytest.mark.parametrize("code", [0, -1, 1e8])
def test_an_eye_on_a_code_is_lost(write, code):
    rows = GAZE.rename(columns={"x": "left_x", "y": "left_y"}).assign(right_x=510, right_y=250)
    rows.loc[20:39, ["left_x", "left_y"]] = code
    with pytest.warns(InputWarning, match="in 20 samples of the left eye"):
        (recording,) = read_recordings(write(rows))
    assert find_fixations(recording, SCREEN)[["x", "y"]].to_numpy().tolist() == [[505, 250]]


def test_gaze_that_rests_in_the_corner_is_no_code(write):
    (recording,) = read_recordings(write(GAZE.assign(x=ROW % 4, y=ROW % 3)))
    assert recording.samples["x"].count() == 60


def timed(time_ms):
    recording = Recording("test", pd.DataFrame({"time_ms": time_ms, "x": 1.0, "y": 1.0}))
    return rate_hz(recording), measure_quality(recording, SCREEN).iloc[0]


DUE = 5.0 * np.arange(2000)


@pytest.mark.parametrize(
    "time_ms",
    [DUE // 4 * 4, DUE // 40 * 40 + DUE % 40 / 100, DUE // 15.625 * 15.625 + DUE % 15.625 / 500],
    ids=["coarse", "bunched", "Windows timer"],
)
@pytest.mark.parametrize("n_lost", [0, 200])
def test_uneven_stamps_are_no_loss_but_a_hole_among_them_is(time_ms, n_lost):
    rate, quality = timed(np.delete(time_ms, slice(800, 800 + n_lost)))
    assert (rate, quality["sampling_rate_hz"]) == pytest.approx((200, 200), rel=0.01)
    assert quality["data_loss"] == pytest.approx(n_lost / 2000, abs=0.005)


@pytest.mark.parametrize("share", [0.03, 0.2])
def test_samples_dropped_by_chance_are_loss(share):
    is_kept = np.random.default_rng(0).random(2000) > share
    rate, quality = timed(DUE[is_kept])
    assert (rate, quality["data_loss"]) == pytest.approx((200, 1 - is_kept.mean()), abs=0.002)


ARRIVALS = np.random.default_rng(0).uniform(5, 50, 600).cumsum()


@pytest.mark.parametrize(
    "time_ms", [DUE // 40 * 40 + DUE % 40 / 100, ARRIVALS[np.searchsorted(ARRIVALS, DUE)]]
)
def test_samples_stamped_in_bunches_give_their_fixations(write, time_ms):
    rows = pd.DataFrame({"time_ms": time_ms, "x": DUE // 1000 * 90 + 90})
    with pytest.warns(InputWarning, match="had to be spread"):
        (recording,) = read_recordings(write(rows.assign(y=300)))
    fixations = find_fixations(recording, SCREEN)
    assert fixations["x"].round().tolist() == list(range(90, 901, 90))
    np.testing.assert_allclose(fixations["duration_ms"], 1000, atol=60)


def test_an_eye_that_was_not_tracked_is_no_loss():
    samples = GAZE.rename(columns={"x": "left_x", "y": "left_y"})
    samples = samples.assign(right_x=np.nan, right_y=np.nan, trial=np.where(ROW < 30, "a", "b"))
    quality = measure_quality(Recording("test", samples), SCREEN)
    assert quality[["eye", "data_loss"]].to_numpy().tolist() == [["left", 0]] * 2

    samples = samples.astype({"left_x": float, "left_y": float}).assign(block=ROW // 30 + 1)
    samples.loc[30:, ["left_x", "left_y", "right_x", "right_y"]] = np.nan, np.nan, 5, 5
    blocks = pd.DataFrame({"block": [1, 2], "eyes": ["left", "right"]})
    quality = measure_quality(Recording("test", samples, blocks=blocks), SCREEN)
    assert quality[["eye", "data_loss"]].to_numpy().tolist() == [["left", 0], ["right", 0]]


@pytest.mark.parametrize("headings", [{}, PRO_LAB], ids=["plain", "Pro Lab"])
@pytest.mark.parametrize(
    "row", ["1200\t50", "1200\t5001210\t500\t250", "1200\t5\0\0\t250", "12\t500\t250", "\t500\t250"]
)
def test_a_damaged_row_costs_that_row(write, headings, row):
    lines = GAZE.rename(columns=headings).to_csv(sep="\t", index=False).splitlines()
    lines[21] = row
    with pytest.warns(InputWarning, match="line 22.*left out"):
        (recording,) = read_recordings(write("\n".join([*lines, ""])))
    assert recording.samples["time_ms"].tolist() == GAZE["time_ms"].drop(20).tolist()


@pytest.mark.parametrize("row", ["1200\t50", "1200\t5x\t250"])
def test_a_damaged_row_of_bids_costs_that_row(tmp_path, row):
    lines = GAZE.to_csv(sep="\t", index=False, header=False).splitlines()
    lines[20] = row
    path = tmp_path / "sub-1_task-a_recording-eye1_physio.tsv.gz"
    path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode()))
    sidecar = {"PhysioType": "eyetrack", "SamplingFrequency": 100, "StartTime": 0}
    sidecar["RecordedEye"] = "left"
    sidecar["SampleCoordinateSystem"] = "gaze-on-screen"
    sidecar["Columns"] = ["timestamp", "x_coordinate", "y_coordinate"]
    sidecar["StimulusPresentation"] = {"ScreenOrigin": ["top", "left"]}
    sidecar["timestamp"] = {"Units": "ms"}
    sidecar["x_coordinate"] = sidecar["y_coordinate"] = {"Units": "pixel"}
    path.with_name(path.name.replace(".tsv.gz", ".json")).write_text(json.dumps(sidecar))
    with pytest.warns(InputWarning, match="line 21.*left out"):
        (recording,) = read_recordings(path)
    assert recording.samples["time_ms"].diff().value_counts().to_dict() == {10: 57, 20: 1}


def test_many_damaged_rows_are_refused(write):
    with pytest.raises(InputError, match="line 2, column x: 'lost' is not a number"):
        read_recordings(write(GAZE.assign(x=np.where(ROW % 10, "500", "lost"))))


def test_a_long_tail_of_zeros_is_a_cut_but_rows_after_zeros_are_read(write):
    path = write(GAZE)
    with path.open("ab") as file:
        file.truncate(2**25)
    with pytest.warns(InputWarning, match="cut off"):
        assert len(read_recordings(path)[0].samples) == 60
    with path.open("ab") as file:
        file.write(b"\n1600\t500\t250\n")
    with pytest.warns(InputWarning, match="left out"):
        assert len(read_recordings(path)[0].samples) == 61


def test_na_is_no_label(write):
    words = "trial,word,text,left,top,right,bottom,label\n1,1,NA,0,0,9,9,NA\n1,2,b,9,0,19,9,r\n"
    assert read_words(write(words))["label"].fillna("").tolist() == ["", "R"]
    assert read_trials(write("trial,participant,item,label\n1,p,a,NA\n"))["label"].isna().all()


@pytest.mark.parametrize("clock", ["Timestamp", "Recording timestamp"])
def test_a_tobii_row_for_each_fixation_is_in_milliseconds(write, clock):
    spans = [[40, 440], [480, 690], [720, 1020], [1050, 3550]]
    rows = pd.DataFrame({clock: [a for a, _ in spans], "Gaze event duration": np.diff(spans)[:, 0]})
    rows = rows.assign(**{"Fixation point X": [1, 2, 3, 4], "Fixation point Y": 9})
    (recording,) = read_recordings(write(rows))
    assert recording.fixations[["start_ms", "end_ms"]].to_numpy().tolist() == spans
    assert recording.fixations["trial"].tolist() == ["1"] * 4


def test_tobii_fixations_of_one_sample_last_that_long(write):
    more = {"Eye movement type": "Fixation", "Eye movement type index": ROW}
    rows = GAZE.rename(columns=PRO_LAB).assign(**more, **{"Gaze event duration": 10})
    fixations = read_recordings(write(rows))[0].fixations
    assert (fixations["end_ms"] - fixations["start_ms"]).tolist() == [10] * 60


def test_tobii_rows_off_the_beat_are_the_mouses_and_those_on_it_lost_samples(write):
    samples = GAZE.assign(x=np.where((ROW > 19) & (ROW < 30), np.nan, 500))
    mouse = pd.DataFrame({"time_ms": [0, *range(1103, 1500, 10)]})
    rows = pd.concat([samples, mouse]).sort_values("time_ms").rename(columns=PRO_LAB)
    (recording,) = read_recordings(write(rows))
    pd.testing.assert_frame_equal(
        recording.samples[["time_ms", "x"]], samples[["time_ms", "x"]].astype(float)
    )


def test_studios_headings_with_other_codes_are_not_studio(write):
    rows = GAZE.set_axis(["TimeStamp", "GazePointX", "GazePointY"], axis=1)
    rows = rows.assign(ValidityLeft=1, ValidityRight=1)
    assert not tobii.is_export(rows.assign(PupilValidityLeft=1).to_csv(sep="\t", index=False))
    with pytest.raises(InputError, match="1 seems to mean valid"):
        read_recordings(write(rows))


def asc(*messages):
    """A block of samples after each of these groups of messages."""
    lines = []
    for start, texts in zip(range(1000, 9000, 1000), messages, strict=False):
        lines += [f"MSG\t{start - 1} {text}" for text in texts]
        lines += [f"START\t{start} \tLEFT\tSAMPLES\tEVENTS"]
        lines += [f"{start + at}\t  300.0\t  200.0\t  900.0\t..." for at in range(5)]
        lines += [f"END\t{start + 5} \tSAMPLES\tEVENTS"]
    return "\n".join([*lines, ""])


def test_lost_messages_are_reported_where_they_may_have_done_harm(write):
    lost, box = "ERROR MESSAGES LOST 3", "!V IAREA RECTANGLE 7.0 0 0 9 9 cat"
    with pytest.warns(InputWarning, match="lost 3 of.*Trial 'a' may have been joined"):
        read_recordings(write(asc(["TRIALID a"], [lost], ["TRIALID c"])))
    with pytest.warns(InputWarning, match="Trial 'b' may lack word boxes"):
        (recording,) = read_recordings(write(asc(["TRIALID a"], ["TRIALID b", box, lost])))
    assert recording.words[["word", "text"]].to_numpy().tolist() == [[7, "cat"]]
    read_recordings(write(asc(["TRIALID a", lost], ["TRIALID b"])))

import numpy as np
import pandas as pd
import pytest

from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.readers.summary import summarise_file
from relgaze.data.screen import Screen

FILES = [
    "studio_de/Rec 01.tsv",
    "studio_de/Rec 04-All-Data-2stimuli.tsv",
    "emdat/4Ctest.csv",
    "emdat/P63-All-Data.tsv",
    "pro_lab/made_up_export.tsv",
]


@pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")
@pytest.mark.parametrize("name", ["both_eyes.tsv", "right_eye.tsv"])
def test_real_pro_lab_exports_agree_with_their_own_columns(shared_data, tmp_path, name):
    path = shared_data / "tobii" / "pro_lab_24" / name
    rows = pd.read_csv(path, sep="\t", dtype=str)
    own = rows[rows["Sensor"] == "Eye Tracker"]
    fixations = own[own["Eye movement type"] == "Fixation"].groupby(
        "Eye movement type index", sort=False
    )["Eye movement event duration [ms]"]
    (recording,) = read_recordings(path)
    durations = recording.fixations["end_ms"] - recording.fixations["start_ms"]
    np.testing.assert_allclose(durations, fixations.first().astype(float))
    assert recording.samples["right_x"].count() == (own["Validity right"] == "Valid").sum()

    # Without the columns that tell them apart, the mouse's rows are still no samples.
    bare = rows.filter(regex=r"^Recording timestamp|^Gaze point .*DACS px")
    bare.to_csv(tmp_path / name, sep="\t", index=False)
    assert len(read_recordings(tmp_path / name)[0].samples) == len(recording.samples) == len(own)


@pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
@pytest.mark.parametrize("name", FILES)
def test_every_count_of_the_real_files(shared_data, name):
    truths = pd.read_csv(shared_data / "tobii" / "truth.tsv", sep="\t", index_col="file")
    assert sorted(truths.index) == sorted(FILES)
    truth, path = truths.loc[name], shared_data / "tobii" / name
    found = summarise_file(path, ReaderSettings(), Screen())

    assert found["samples"] == truth["sample_rows"]
    assert found["valid_samples"] == {e: truth[f"valid_{e}"] for e in ("left", "right", "either")}
    assert found["fixations"] == int(truth["vendor_fixations"].replace("-", "0"))
    assert "x".join(map(str, found["screen_px"] or ["not in file"])) == truth["screen"]
    # The other rows are events, the mouse's, or the one that the file was cut off in.
    text = path.read_text("utf-8")
    others = found["messages"] + text.count("\tMouse\t") + (not text.endswith("\n"))
    assert found["samples"] + others == truth["rows"]

    (recording,) = read_recordings(path, screen=Screen(size_px=(1920, 1080)))
    time, rate = recording.samples["time_ms"], found["sampling_rate_hz"]
    if "P63" in name:
        # The truth is from whole milliseconds, which make this 60 Hz tracker 58.8 Hz.
        assert rate == pytest.approx(60, abs=0.2)
        time = np.floor(time + 0.5)
        rate = 1000 / time.diff().median()
    assert time.diff().median() == pytest.approx(truth["median_dt_ms"], abs=0.001)
    assert rate == pytest.approx(truth["rate_hz"], abs=0.11)


def test_studios_fixations_are_moved_from_the_stimulus_onto_the_screen(shared_data):
    (recording,) = read_recordings(shared_data / "tobii" / FILES[1])
    assert recording.trials["item"].tolist() == ["Instruction Element", "SMI Label.bmp"]
    samples = recording.samples
    on_picture = recording.fixations[recording.fixations["trial"] == "2"]
    assert len(on_picture) > 5
    errors = []
    for fixation in on_picture.itertuples():
        during = samples[samples["time_ms"].between(fixation.start_ms, fixation.end_ms - 10)]
        x, y = (during[[f"left_{axis}", f"right_{axis}"]].median().mean() for axis in "xy")
        errors.append(np.hypot(fixation.x - x, fixation.y - y))
    # The picture's corner is 594 pixels from the screen's. Studio filters the gaze first.
    assert np.median(errors) < 5
    assert max(errors) < 100

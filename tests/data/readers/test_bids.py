"""Data sets as other programs write them, made here from the standard."""

import gzip
import json

import numpy as np
import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.importing import import_files

RUN = "sub-01/beh/sub-01_task-read"
SHOWN = {
    "ScreenDistance": 0.6,
    "ScreenOrigin": ["top", "left"],
    "ScreenResolution": [1000, 800],
    "ScreenSize": [0.5, 0.4],
}


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(contents, dict):
        path.write_text(json.dumps(contents))
    else:
        text = "".join("\t".join(map(str, row)) + "\n" for row in contents).encode()
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def data_set(root, step=10, position=(100, 200), shown=(), **sidecar):
    """One second at 100 Hz, from 5 s on. All but the eye is inherited from the top."""
    write(root / "dataset_description.json", {"Name": "x", "BIDSVersion": "1.11.0"})
    common = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "PhysioType": "eyetrack",
        "RecordedEye": "right",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": 100,
        "StartTime": -0.2,
        "x_coordinate": {"Units": "pixel"},
        "y_coordinate": {"Units": "pixel"},
    }
    write(root / "task-read_physio.json", common | sidecar)
    write(root / "task-other_physio.json", {"SampleCoordinateSystem": "custom"})
    write(root / "task-read_events.json", {"StimulusPresentation": SHOWN | dict(shown)})
    write(root / f"{RUN}_recording-eye1_physio.json", {"RecordedEye": "left"})
    events = [
        ("onset", "duration", "stim_file"),
        (0, 0.3, "a.png"),
        (0.4, 0.2, "n/a"),
        (1, "n/a", ""),
    ]
    write(root / f"{RUN}_events.tsv", events)
    rows = [((500 + at) * step, *(("n/a", "n/a") if at == 3 else position)) for at in range(100)]
    return write(root / f"{RUN}_recording-eye1_physio.tsv.gz", rows)


@pytest.mark.parametrize(
    ("unit", "step"),
    [("ms", 10), ("s", 0.01), ("µs", 10**4), ("nanoseconds", 10**7), ("n/a", 0.01), ("", 10)],
)
def test_times_become_milliseconds_and_events_trials(tmp_path, unit, step):
    (recording,) = read_recordings(data_set(tmp_path, step, timestamp={"Units": unit}))
    samples = recording.samples
    assert list(samples["time_ms"]) == list(range(5000, 6000, 10))
    assert list(np.flatnonzero(samples["left_x"].isna())) == [3]
    assert list(np.flatnonzero(samples["trial"] == "1")) == list(range(20, 50))
    assert list(recording.trials["item"].fillna("")) == ["a.png", ""]
    assert (recording.participant, recording.screen.size_cm) == ("01", (50, 40))


@pytest.mark.parametrize(
    ("origin", "unit", "position"),
    [
        (["bottom", "left"], "px", (100, 600)),
        (["right", "top"], "pixels", (900, 200)),
        (["center", "center"], "pixel", (-400, 200)),
        (["top", "left"], "cm", (5, 10)),
    ],
)
def test_positions_become_pixels_from_the_top_left(tmp_path, origin, unit, position):
    y = {"Units": unit, "Description": "Positive is up."}
    shown = {"ScreenOrigin": origin}
    path = data_set(tmp_path, 10, position, shown, x_coordinate={"Units": unit}, y_coordinate=y)
    assert list(read_recordings(path)[0].samples.loc[0, ["left_x", "left_y"]]) == [100, 200]


def test_an_unstated_direction_is_not_assumed_silently(tmp_path):
    with pytest.warns(InputWarning, match="taken to rise upward"):
        read_recordings(data_set(tmp_path, shown={"ScreenOrigin": ["center", "center"]}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"SampleCoordinateSystem": "eye-in-head"}, "Only 'gaze-on-screen'"),
        ({"x_coordinate": {"Units": "deg"}}, "x_coordinate in 'deg'"),
        ({"y_coordinate": {}}, "no Units for y_coordinate"),
        ({"timestamp": {"Units": "s"}}, "100 Hz, but the time stamps are 10 apart"),
        ({"step": 1}, "in no stated unit"),
        ({"shown": {"ScreenOrigin": None}}, "ScreenOrigin is not stated"),
        ({"shown": {"ScreenDistance": 60}}, "metres"),
        ({"shown": {"ScreenOrigin": ["bottom", "left"], "ScreenResolution": "n/a"}}, "--screen-px"),
        ({"Columns": ["timestamp", "x_coordinate"]}, "does not have the 2 cells"),
        ({"position": ("1,5", 2)}, "line 1, column x_coordinate: '1,5'"),
        ({"StartTime": 90}, "no event lies within"),
        ({"relgaze": {"version": 2}}, "newer relgaze"),
    ],
)
def test_what_cannot_be_interpreted_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_recordings(data_set(tmp_path, **changes))


@pytest.mark.parametrize("duration", [0.1, 100])
@pytest.mark.filterwarnings("ignore:.*too long for seconds")
def test_physioevents(tmp_path, duration):
    path = data_set(tmp_path)
    columns = ["onset", "duration", "trial_type", "message"]
    write(tmp_path / "physioevents.json", {"Columns": columns, "OnsetSource": "timestamp"})
    rows = [(5010, "n/a", "n/a", '"a\tb"'), (5200, duration, "fixation", "n/a")]
    write(tmp_path / f"{RUN}_recording-eye1_physioevents.tsv.gz", rows)
    (recording,) = read_recordings(path)
    assert recording.messages.to_numpy().tolist() == [[5010, "a\tb"]]
    assert recording.fixations.to_numpy().tolist() == [["1", 5200, 5300, "left", 100, 200]]


def test_a_folder_gives_a_session_for_each_run_of_eye_tracking(tmp_path):
    root = tmp_path / "bids"
    data_set(root)
    data_set(root / "derivatives" / "smoothed", position=(7, 7))
    second = root / f"{RUN}_recording-eye2_physio.tsv.gz"
    write(second, [(5000 + 10 * at, 110, 210) for at in range(50, 100)])
    write(root / "sub-01/beh/sub-01_task-rest_physio.json", {"Columns": ["cardiac"]})
    write(root / "sub-01/beh/sub-01_task-rest_physio.tsv.gz", [(1,)])
    outcomes = import_files([root], tmp_path / "s")
    assert [each.status for each in outcomes] == ["imported", "skipped"]
    store = Store(tmp_path / "s")
    (session,) = store.sessions()
    assert (session.participant, session.task, session.source) == ("01", "read", "imported")
    assert session.read(store.files).samples["right_x"].count() == 50

    write(second, [(5005 + 10 * at, 110, 210) for at in range(100)])
    with pytest.raises(InputError, match="different moments"):
        read_recordings(second)


@pytest.mark.filterwarnings("error")
def test_what_eye2bids_writes(tmp_path):
    drafted = {"SampleCoordinateUnits": "pixel", "EnvironmentCoordinates": "top-left"}
    drafted |= {f"{axis}_coordinate": {"Units": "a.u."} for axis in "xy"}
    path = data_set(tmp_path, shown={"ScreenOrigin": None}, StartTime=[5000], **drafted)
    (tmp_path / f"{RUN}_events.tsv").unlink()
    columns = ["onset", "duration", "trial_type", "blink", "message"]
    write(tmp_path / "physioevents.json", {"Columns": columns, "ForeignIndexColumn": "timestamp"})
    rows = [(5010, "n/a", "n/a", "n/a", "TRIALID 7"), (5200, 100, "fixation", 0, "n/a")]
    write(tmp_path / f"{RUN}_recording-eye1_physioevents.tsv.gz", rows)
    (recording,) = read_recordings(path)
    assert recording.fixations.to_numpy().tolist() == [["7", 5200, 5300, "left", 100, 200]]


@pytest.mark.parametrize(
    ("onsets", "start", "key", "doubt"),
    [
        ((5.1, 5.5), 0, "OnsetSource", None),
        # By the standard these would meet the samples too, 200 ms later.
        ((5.1, 5.5), 4.8, "OnsetSource", None),
        ((5100, 5500), 0, "OnsetSource", None),
        ((5.1, 5.5), 5000, "ForeignIndexColumn", None),
        ((5.1, 5.5), 0, "Other", "device's clock"),
        ((0.1, 0.5), [5000], "Other", "from the first sample"),
    ],
)
def test_onsets_on_other_clocks(tmp_path, recwarn, onsets, start, key, doubt):
    path = data_set(tmp_path, StartTime=start)
    write(tmp_path / f"{RUN}_events.json", {key: "timestamp"})
    write(tmp_path / f"{RUN}_events.tsv", [("onset", "duration"), *((at, 0.2) for at in onsets)])
    (recording,) = read_recordings(path)
    spans = recording.trials[["start_ms", "end_ms"]]
    assert spans.to_numpy().tolist() == [[5100, 5300], [5500, 5700]]
    doubts = [str(each.message) for each in recwarn if each.category is InputWarning]
    assert [doubt in each for each in doubts] == [True] * bool(doubt)

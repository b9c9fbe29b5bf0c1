"""jsPsych's data, made here as its source writes it."""

import csv
import json

import pandas as pd
import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning


def box(left, right):
    return {"left": left, "top": 200, "right": right, "bottom": 240}


def run(**everywhere):
    page = {
        "stimulus": '<p id="all"><span id="a">Fish,</span>\n<b class="b">&amp; chips</b></p>',
        "webgazer_data": [{"x": 110, "y": 220, "t": 30}, {"x": 114, "y": 221, "t": 64}],
        "webgazer_targets": {"#all": box(0, 900), "#a": box(100, 150), ".b": box(160, 260)},
        "correct": True,
        "response": None,
    }
    offsets = [{"x": 30, "y": -40, "r": 9}, {"x": 0, "y": 0, "r": None}]
    trials = [
        {"trial_type": "browser-check", "width": 1200, "height": 700},
        {"trial_type": "webgazer-validate", "average_offset": offsets},
        page,
        page | {"webgazer_data": [], "stimulus": "b.png", "webgazer_targets": {}},
    ]
    return [
        {"trial_index": at, "time_elapsed": 1000 * at, **everywhere, **trial}
        for at, trial in enumerate(trials)
    ]


def as_csv(path, trials):
    with path.open("w", newline="") as file:
        names = list(dict.fromkeys(name for trial in trials for name in trial))
        writer = csv.DictWriter(file, names, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        for trial in trials:
            writer.writerow({k: v if type(v) is str else json.dumps(v) for k, v in trial.items()})
    return path


def as_lines(path, *values):
    path.write_text("\n".join(map(json.dumps, values)))
    return path


@pytest.mark.parametrize("write", [as_csv, as_lines])
def test_gaze_words_variables_and_validation(tmp_path, write):
    path = write(tmp_path / "data", run(subject="007"))
    (recording,) = read_recordings(path, screen=Screen(px_per_degree=(25, 25)))
    assert (recording.participant, recording.screen.size_px) == ("007", (1200, 700))
    samples = recording.samples[["time_ms", "trial", "x", "y"]]
    assert samples.to_numpy().tolist() == [[1966, "2", 110, 220], [2000, "2", 114, 221]]
    first, second = recording.trials.to_dict("records")
    assert (first["start_ms"], first["correct"]) == (1936, "true")
    assert (second["item"], second["validation_error_px"]) == ("b.png", "50.0")
    assert "response" not in first
    words = recording.words[["text", "left"]]
    assert words.to_numpy().tolist() == [["Fish,", 100], ["& chips", 160]]
    assert recording.calibrations["mean_error_deg"].tolist() == [2]


def test_every_arrangement_of_several_participants(tmp_path):
    first, second = run(subject_id="a"), run(subject_id="b")
    mixed = [trial for pair in zip(first, second, strict=True) for trial in pair]
    paths = [
        as_csv(tmp_path / "mixed", mixed),
        as_lines(tmp_path / "jatos", first, second),
        as_lines(tmp_path / "appended", *first, *second),
        as_lines(tmp_path / "nested", [first, second]),
        as_lines(tmp_path / "collections", {"trials": first}, {"trials": second}),
    ]
    for path in paths:
        found = [(each.participant, list(each.trials["trial"])) for each in read_recordings(path)]
        assert found == [("a", ["2", "3"]), ("b", ["2", "3"])], path.name


def test_runs_without_names_are_not_one_person_nor_is_a_sentences_subject_one(tmp_path):
    trials = [trial | {"subject": f"noun {at}"} for at, trial in enumerate(run())]
    with pytest.warns(InputWarning, match="2 runs"):
        recordings = read_recordings(as_csv(tmp_path / "all.csv", trials * 2))
    assert [each.participant for each in recordings] == ["all-1", "all-2"]


def test_damage_costs_its_trial_or_its_result(tmp_path):
    cut = {"trial_index": 4, "webgazer_data": '[{"x":1,"y'}
    with pytest.warns(InputWarning, match="webgazer_data is damaged"):
        (recording,) = read_recordings(as_csv(tmp_path / "a.csv", [*run(), cut]))
    assert list(recording.trials["trial"]) == ["2", "3"]
    whole = json.dumps(run())
    (tmp_path / "b.txt").write_text(f"{whole[:-99]}\n{whole}")
    with pytest.warns(InputWarning, match="line 1: the JSON"):
        pd.testing.assert_frame_equal(
            read_recordings(tmp_path / "b.txt")[0].samples, recording.samples
        )
    with pytest.raises(InputError, match="no trial has gaze"):
        read_recordings(as_lines(tmp_path / "c.json", run()[:2]))


def test_json_on_one_long_line_with_late_and_repeated_predictions(tmp_path):
    gaze = [{"x": at, "y": 5, "t": 34 * at} for at in (1, 0, 0, *range(2, 40_000))]
    path = as_lines(tmp_path / "a.json", [{"trial_index": 0, "webgazer_data": gaze}])
    assert read_recordings(path)[0].samples["x"].tolist() == list(range(40_000))

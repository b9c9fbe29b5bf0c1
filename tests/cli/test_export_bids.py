import gzip
import json
import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from relgaze.data.bids import runs
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.data.store.parts import TABLES
from relgaze.data.store.screens import read_screen
from relgaze.workflows.session.planning import ASSUMED_SCREEN
from tests.conftest import skip_unless_in_ci
from tests.lab import make_study

GEOMETRY = "--screen-px 1920x1080 --screen-cm 53.1x29.8 --distance-cm 65"
REAL = (
    "eyelink/cili/bino250.asc",
    "eyelink/cili/mono2000.asc",
    "eyelink/reading_fix8/001.asc",
    "tobii/pro_lab/made_up_export.tsv",
    "tobii/studio_de/Rec 01.tsv",
)
AWKWARD = ["=1+1", "n/a", '"Hi', "a\tb", "two\nlines", "<script>", "back\\n", "'=x", "NaN", "ä"]


@pytest.fixture(scope="module")
def validator_errors(tmp_path_factory):
    """The official validator's. Its launcher would allow it the network, so it is not used."""
    if not (spec := find_spec("bids_validator_deno")):
        skip_unless_in_ci("needs bids-validator-deno")
    from deno import find_deno_bin

    script = Path(spec.origin).with_name("bids-validator.js")
    permissions = ["--allow-read", "--allow-env", "--allow-sys=osRelease", "--deny-net"]
    options = ["--format", "json", "--max-rows", "-1"]
    # Deno keeps the compiled script in its folder, for the next call.
    deno = {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path_factory.mktemp("deno"))}

    def errors(folder):
        # Deno reads nothing under /dev without every permission.
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            ran = subprocess.run(
                [find_deno_bin(), "run", "--no-remote", *permissions, script, copy, *options],
                env=os.environ | deno,
                capture_output=True,
                check=False,
            )
        assert ran.stdout, ran.stderr
        issues = json.loads(ran.stdout)["issues"]["issues"]
        return [each for each in issues if each["severity"] == "error"]

    return errors


def sessions_of(study):
    store = Store(Path(study))
    return {
        (each.participant, each.number, each.task, each.source): each.read(store.files)
        for each in store.sessions()
        if each.source != "replay"
    }


def assert_round_trip(relgaze, study, options="", warnings=()):
    relgaze(f"export bids --study {study} --out bids {options} --json").json()
    given = relgaze("import bids --study back --json").json()["warnings"]
    assert all(part in whole for part, whole in zip(warnings, given, strict=True))
    before, after = sessions_of(study), sessions_of("back")
    assert list(before) == list(after)
    for key, recording in before.items():
        assert after[key].screen.scale() == recording.screen.scale()
        for name in TABLES:
            table = getattr(recording, name).drop(columns="participant", errors="ignore")
            if name == "messages" and len(table):
                table["text"] = table["text"].str.replace(r"\.\./.*/", "folder/", regex=True)
                got = after[key].messages
                got["text"] = got["text"].str.replace(r"folder\d+/", "folder/", regex=True)
            if len(table):
                pd.testing.assert_frame_equal(getattr(after[key], name), table, check_exact=True)


def assert_same_results(relgaze, study):
    for folder in (study, "back"):
        relgaze(f"analyze --study {folder} --jobs 1 --json").json()
    tables = sorted(Path(study, "results").glob("*.csv"))
    assert {"fixations.csv", "sentences.csv", "trials.csv"} <= {each.name for each in tables}
    for table in tables:
        assert table.read_text("utf-8") == Path("back/results", table.name).read_text("utf-8")


def everything_in(folder):
    files = [each for each in Path(folder).rglob("*") if each.is_file()]
    return {
        each: gzip.decompress(each.read_bytes()) if each.suffix == ".gz" else each.read_bytes()
        for each in files
    }


def write_samples(name, seed=0, **columns):
    """Two trials whose clocks both start at 0."""
    gaze = np.random.default_rng(seed).uniform(100, 900, (80, 2))
    gaze[5] = np.nan
    table = {"time_ms": np.tile(np.arange(40) * 10 / 3, 2), "trial": np.repeat(["01", "b"], 40)}
    pd.DataFrame({**table, "x": gaze[:, 0], "y": gaze[:, 1], **columns}).to_csv(name, index=False)


@pytest.fixture
def plain(relgaze):
    write_samples("p.csv")
    relgaze(f"import p.csv --study s {GEOMETRY} --json").json()


def test_a_recorded_study_comes_back_the_same(relgaze, validator_errors, tmp_path):
    make_study(tmp_path / "s", practice=1)
    run = "run --study s --headless --speed max --json"
    for task in ("question", "titles"):
        relgaze(f"{run} --tracker simulated --participant 007 --task {task}").json()
    assert_round_trip(relgaze, "s")
    assert_same_results(relgaze, "s")
    assert validator_errors("bids") == []
    assert "NOT REAL GAZE: 2 simulated" in Path("bids/README").read_text()
    assert not any(str(tmp_path).encode() in text for text in everything_in("bids").values())

    events = pd.read_csv(next(Path("bids").rglob("*question_events.tsv")), sep="\t")
    assert list(events["trial_type"]) == ["practice", "trial", "trial"]
    assert events["sentence_labels"].str.count(":C").eq(1).all()
    assert np.allclose(events["response_time"] * 1000, events["response_ms"])
    assert read_screen(Store(Path("back")).files, events["screen"][0]).width > 0
    assert relgaze("import bids --study back --json").json()["unchanged"] == 2

    relgaze(f"{run} --participant R --recording 007#1").json()
    again = relgaze("export bids --study s --out bids --json").json()
    assert [each["participant"] for each in again["left_out"]] == ["R"]
    assert Path("bids/participants.tsv").read_text().splitlines()[1:] == ["sub-007\t007\tsimulated"]
    assert "count twice" in relgaze("import bids --study s").err


def test_real_recordings_come_back_the_same(relgaze, validator_errors, shared_data):
    relgaze(f"import --study s {GEOMETRY} --json", *(shared_data / name for name in REAL)).json()
    assert_round_trip(relgaze, "s")
    assert_same_results(relgaze, "s")
    assert validator_errors("bids") == []
    assert not any(b"CLG-" in text for text in everything_in("bids").values())

    # Against the tracker's own lines, and not against relgaze's reader.
    lines = [line.split("\t") for line in (shared_data / REAL[0]).read_text().splitlines()]
    right = [[float(row[at]) for at in (0, 4, 5, 6)] for row in lines if row[0].isdigit()]
    physio = next(Path("bids").rglob("sub-bino250*eye2_physio.tsv.gz"))
    assert pd.read_csv(physio, sep="\t", header=None).iloc[:, :4].to_numpy().tolist() == right
    summary = relgaze("inspect --json", physio).json()
    assert (summary["format"], summary["samples"]) == ("bids", len(right))


def test_awkward_names_and_text_survive(relgaze, validator_errors):
    people = ["P_1", "P-1", "P1", "p1", "被験者", "=A1"]
    box = {"left": 0, "top": 0, "right": 9.5, "bottom": 9}
    words = pd.DataFrame({"trial": "01", "word": range(len(AWKWARD)), "text": AWKWARD, **box})
    words.to_csv("words.csv", index=False)
    for seed, person in enumerate(people):
        write_samples(f"{seed}.csv", seed, timestamp_of="x", Columns="y")
        trials = {
            "trial": ["01", "b"],
            "participant": person,
            "item": AWKWARD[seed],
            "onset": "early",
        }
        pd.DataFrame(trials).to_csv("trials.csv", index=False)
        options = f"--study s {GEOMETRY} --words words.csv --trials trials.csv --json --task"
        relgaze(f"import {seed}.csv {options}", "free reading_2").json()
    assert_round_trip(relgaze, "s", "--eye left", ["'P-1', 'P1', 'P_1' and 'p1'"])
    labels = [each.name for each in Path("bids").glob("sub-*")]
    assert len({label.lower() for label in labels}) == len(people)
    assert "sub-P1\tP1\t" in Path("bids/participants.tsv").read_text("utf-8")
    assert "\t'=1+1\t" in next(Path("bids/stimuli/words").glob("*.tsv")).read_text("utf-8")
    events = pd.read_csv(next(Path("bids").rglob("*_events.tsv")), sep="\t")
    assert list(events["onset"]) == pytest.approx([0, 0.4 / 3])

    sidecar = next(Path("bids").rglob("*_physio.json"))
    sidecar.write_text(sidecar.read_text("utf-8").replace('"RecordedEye"', '"Eye"'), "utf-8")
    # The validator finds the fault that was planted, and no other.
    assert [each["subCode"] for each in validator_errors("bids")] == ["RecordedEye"]


def test_local_folders_and_replaced_names_stay_private(relgaze):
    items = np.repeat([r"C:\Users\Jane Doe\a\1.png", "/home/jane/b/1.png"], 40)
    write_samples("jane.csv", item=items, participant="Jane Doe", sound="/ba/ and /da/")
    relgaze(f"import jane.csv --study s --participant P1 {GEOMETRY} --json").json()
    relgaze("export bids --study s --out bids --eye right --json").json()
    assert not any(b"jane" in text.lower() for text in everything_in("bids").values())
    relgaze("import bids --study back --json").json()
    (recording,) = sessions_of("back").values()
    assert list(recording.trials["item"]) == ["folder1/1.png", "folder2/1.png"]
    assert set(recording.samples["sound"]) == {"/ba/ and /da/"}


def test_gaze_of_no_named_eye_is_exported_with_a_warning_and_a_note(relgaze):
    write_samples("p.csv")
    relgaze("import p.csv --study s --screen-px 1920x1080 --screen-cm 53x30 --distance-cm 65")
    warning, excluded = relgaze("export bids --study s --out bids --json").json()["warnings"]
    assert "--eye left" in warning
    assert "1 excluded participant: p (RMS noise" in excluded
    sidecar = json.loads(next(Path("bids").rglob("*_physio.json")).read_text())
    assert (sidecar["RecordedEye"], "no eye" in sidecar["RecordedEyeNote"]) == ("cyclopean", True)


def test_no_geometry_is_invented(relgaze):
    write_samples("p.csv")
    relgaze("import p.csv --study s --screen-px 1920x1080 --json").json()
    ran = relgaze("export bids --study s --out bids --eye left")
    assert ran.status == 2
    assert "no measured size_cm, distance_cm" in ran.err
    assert sorted(each.name for each in Path().iterdir()) == ["p.csv", "s"]
    Path("s/config.yaml").write_text("screen: {size_cm: [53.1, 29.8], distance_cm: 65}")
    relgaze("export bids --study s --out bids --eye left --json").json()
    shown = json.loads(next(Path("bids").rglob("*_events.json")).read_text())[
        "StimulusPresentation"
    ]
    assert (shown["ScreenSize"], shown["ScreenDistance"]) == ([0.531, 0.298], 0.65)


def test_an_assumed_screen_is_not_passed_off_as_measured(relgaze, plain):
    store = Store(Path("s"))
    part = store.sessions()[0].parts[0]
    screen = Screen(size_px=(800, 600), size_cm=(40, 30), distance_cm=60)
    with store.writing() as writer:
        made = writer.begin("m", source="mouse", task="t", provenance={ASSUMED_SCREEN: "typical"})
        writer.append(made, part.model_copy(update={"screen": screen}))
        writer.set_status(made, "complete")
    assert "m, session 1 has no measured" in relgaze("export bids --study s --out b --eye left").err


def test_an_interrupted_session_with_one_tracked_eye(relgaze, validator_errors):
    store = Store(Path("s"), create=True)
    screen = Screen(size_px=(800, 600), size_cm=(40.1 / 3, 30), distance_cm=60)
    gaze = {f"{eye}_{name}": np.nan for eye in ("left", "right") for name in ("x", "y", "pupil")}
    trial = pd.Categorical([None] * 10 + ["1"] * 40)
    samples = pd.DataFrame({"time_ms": np.arange(50) * 2.0, "trial": trial, **gaze})
    trials = {"trial": ["1", "2"], "status": ["skipped", "interrupted"], "start_ms": [20, np.nan]}
    recording = Recording(
        "relgaze",
        samples.assign(right_x=5.5, right_y=7.0),
        trials=pd.DataFrame(trials),
        screen=screen,
    )
    part = store.files.write(recording)
    with store.writing() as writer:
        made = writer.begin("P", source="eyelink", task="t", number=3)
        writer.append(made, part)
        writer.set_status(made, "interrupted")
    assert_round_trip(relgaze, "s")
    (sidecar,) = Path("bids").rglob("*_physio.json")
    assert json.loads(sidecar.read_text())["RecordedEye"] == "right"
    assert validator_errors("bids") == []


def test_a_study_without_samples_is_refused(relgaze):
    Path("f.csv").write_text("trial,start_ms,end_ms,x,y\n1,0,200,100,100\n")
    relgaze("import f.csv --study s --json").json()
    ran = relgaze("export bids --study s --out bids")
    assert ran.status == 2
    assert "no series of samples" in ran.err
    assert not Path("bids").exists()


def test_only_an_unchanged_export_is_replaced(relgaze, plain, monkeypatch):
    export = "export bids --study s --eye left --out"
    Path("bids").mkdir()
    assert relgaze(export, "bids").status == 0
    first = everything_in("bids")

    def full_disk(path, contents):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(runs, "write_json", full_disk)
        assert "Free some space" in relgaze(export, "bids").err
    assert relgaze(export, "bids").status == 0
    assert everything_in("bids") == first
    assert not list(Path().glob(".relgaze-*"))

    Path("bids/README").write_text("Mine")
    for out in ("bids", "s", "s/data/bids", "p.csv", "."):
        assert relgaze(export, out).status == 2
    assert Path("bids/README").read_text() == "Mine"


def test_corrections_to_an_export_are_read(relgaze, plain):
    relgaze("export bids --study s --out bids --eye left --json").json()
    sidecar = next(Path("bids").rglob("*_events.json"))
    sidecar.write_text(sidecar.read_text().replace("0.65", "0.7"))
    relgaze("import --study back --json", next(Path("bids").rglob("*_physio.tsv.gz"))).json()
    (recording,) = sessions_of("back").values()
    assert recording.screen.distance_cm == 70
    events = next(Path("bids").rglob("*_events.tsv"))
    events.write_text(events.read_text() + "\t\t\n")
    assert relgaze("inspect bids --json").json()["trials"] == 2
    events.write_text(events.read_text().replace("0.133333333\ttrial", "9\ttrial"))
    assert "line 2: " in relgaze("inspect bids").err
    events.unlink()
    assert "without its trials" in relgaze("inspect bids").err

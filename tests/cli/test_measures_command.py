import json
from pathlib import Path

import pandas as pd
import pytest

from tests.scanpaths import cells, scanpath, screen

WORDS = screen("NA =1+1 null.", "Second line", trial="007")
PATH = scanpath(WORDS, (1, 100), (3, 5), (None, 90), (2, 3000), (4, 200)).drop(columns="word")
COMMAND = "measures f.csv --words w.csv --out out"


@pytest.fixture
def measure(relgaze):
    def run(options="--lines none", fixations=PATH, words=WORDS):
        fixations.to_csv("f.csv", index=False)
        words.to_csv("w.csv", index=False)
        return relgaze(f"{COMMAND} {options}")

    return run


def written(name, **options):
    return pd.read_csv(f"out/{name}.csv", keep_default_na=False, na_values="", **options)


def test_every_row_is_kept_in_order_and_no_duration_is_limited(measure):
    shuffled = PATH.assign(note=["01", "02", "03", "04", "05"]).iloc[[3, 0, 4, 2, 1]]
    ran = measure(fixations=shuffled)
    assert (ran.status, ran.err) == (0, "")
    assert "Fixations: 5, of which 4 on words" in ran.out
    fixations = written("fixations", dtype=str)
    assert fixations.note.tolist() == shuffled.note.tolist()
    assert cells(fixations.word) == ["2", "1", "4", None, "3"]
    assert cells(fixations.line) == ["1", "1", "2", None, "1"]
    words = written("words", dtype={"trial": str})
    assert cells(words.total_time_ms) == [100, 3000, 5, 200, None]
    assert (words.trial[0], words.text[:3].tolist()) == ("007", ["NA", "'=1+1", "null."])
    assert written("sentences").total_time_ms.tolist() == [3105, 200]


def test_options_override_config_yaml_and_the_output_records_them(measure):
    config = "lines:\n  method: nearest\nmeasures:\n  layout: passage\n"
    Path("config.yaml").write_text(config, encoding="utf-8")
    summary = measure("--layout list --json").json()
    assert summary["settings"]["lines"]["method"] == "nearest"
    assert summary["layouts"] == {"passage": 0, "list": 1}
    assert set(written("words").layout) == {"list"}
    recorded = json.loads(Path("out/measures.json").read_text(encoding="utf-8"))
    assert recorded["settings"] == summary["settings"]


def test_its_own_output_can_be_measured_again(measure, relgaze):
    measure()
    again = relgaze("measures out/fixations.csv --words out/words.csv --lines none --out again")
    assert again.status == 0
    for name in ("words.csv", "sentences.csv"):
        assert Path("again", name).read_bytes() == Path("out", name).read_bytes()


def test_trials_in_one_table_only_are_reported_and_keep_their_rows(measure):
    fixations = pd.concat([PATH, PATH.assign(trial="a")])
    summary = measure("--json", fixations, pd.concat([WORDS, WORDS.assign(trial="b")])).json()
    assert (summary["trials_without_words"], summary["trials_without_fixations"]) == (["a"], ["b"])
    assert len(summary["warnings"]) == 2
    assert (len(written("fixations")), len(written("words"))) == (10, 10)


def test_no_shared_trial_is_an_error_that_shows_both_names(measure):
    ran = measure(fixations=PATH.assign(trial="7"))
    assert ran.status == 2
    assert "f.csv have trial '7'" in ran.err
    assert "w.csv have trial '007'" in ran.err
    assert not Path("out").exists()


def test_only_one_eye_and_only_accepted_fixations_are_measured(measure):
    left = PATH.assign(eye="L", accepted=[False, True, True, True, True])
    ran = measure(fixations=pd.concat([PATH[:2].assign(eye="R", accepted=True), left]))
    assert "the left eye in 1 of 1 trials" in ran.err
    assert cells(written("fixations").word) == [None, None, None, 3, None, 2, 4]
    assert written("words").fixation_count.tolist() == [0, 1, 1, 1, 0]


def test_fixations_in_other_units_than_the_boxes_get_a_warning(measure):
    assert "Only 0 of 5 fixations" in measure(fixations=PATH.assign(x=0.5, y=0.5)).err


def test_inputs_are_never_overwritten(relgaze):
    PATH.to_csv("f.csv", index=False)
    WORDS.to_csv("words.csv", index=False)
    ran = relgaze("measures f.csv --words words.csv --out .")
    assert (ran.status, "would overwrite the words" in ran.err) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["f.csv", "words.csv"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{COMMAND} --lines non", "Did you mean 'none'?"),
        (f"{COMMAND} --layout poem", "Choose from: auto, passage, list"),
        ("measures f.csv --out out", "with --words"),
        ("measures f.csv --words w.csv --out f.csv", "is a file"),
        ("measures w.csv --words f.csv --out out", "start_ms"),
        ("measures gone.csv --words w.csv --out out", "gone.csv"),
    ],
)
def test_mistakes_end_in_a_message(measure, relgaze, command, message):
    measure()
    ran = relgaze(command)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_an_eyelink_file_with_boxes_needs_no_words_table(relgaze, shared_data):
    asc = shared_data / "eyelink" / "reading_eyetrack" / "test.asc"
    summary = relgaze("measures --out out --json", asc).json()
    lines = asc.read_text(encoding="latin-1").splitlines()
    assert len(written("fixations")) == sum(line.startswith("EFIX") for line in lines)
    assert written("words").fixation_count.sum() == summary["fixations_on_words"] > 0

"""`relgaze study merge` and `list`, and what `import`, `export bids` and `report` do about them."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
import yaml

from relgaze.data.corrections import Change
from relgaze.data.pseudonyms import plain_name
from relgaze.data.settings_editing import with_entries
from relgaze.data.store import Store
from relgaze.data.store.copying import Copier
from relgaze.workflows.reporting.study import report_study
from tests import old_studies
from tests.invented_readings import reading

SCREEN = "screen: {size_px: [1920, 1080], size_cm: [53, 30], distance_cm: %d}\n"


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def people(study):
    return [(each.participant, each.number) for each in Store(study).sessions()]


@pytest.fixture
def record(relgaze):
    def imported(study, participant, seed, *more):
        recording = reading(seed, ("1", "2"))
        recording.samples.to_csv(f"{seed}.csv", index=False)
        recording.words.to_csv("words.csv", index=False)
        named = ("--participant", participant) if participant else ()
        ran = relgaze(f"import {seed}.csv --words words.csv --study {study}", *named, *more)
        assert ran.status == 0, ran.err
        return ran

    return imported


def test_namesakes_are_refused_and_with_a_prefix_keep_their_measures(relgaze, record):
    record("a", "P01", 1)
    record("b", "p01", 2)
    write("a/config.yaml", "# Ours.\n" + SCREEN % 200)
    write("b/config.yaml", SCREEN % 60 + "exclusions:\n  by_hand: {p01: withdrew consent}\n")
    log = Store("b").corrections
    log.add(1, "1", Change("shift", dy=30), "Ann", "drift")
    log.revoke(log.add(1, "2", Change("exclude"), "Ann", "").id, "Bob", "a slip")
    record("b", "p01", 2, "--task", "again")
    write("labels.csv", "trial,condition\n1,easy\n2,hard\n")
    assert relgaze("study annotate labels.csv --study b").status == 0
    relgaze("analyze --study b --jobs 1")
    before = contents("b")

    refused = relgaze("study merge b --study a")
    assert (refused.status, people("a")) == (2, [("P01", 1)])
    assert "p01 (here P01)" in refused.err
    assert "--prefix" in refused.err
    merged = relgaze("study merge b --study a --prefix B- --json").json()
    assert (merged["corrections"], merged["excluded"]) == (2, {"B-p01": "withdrew consent"})
    assert contents("b") == before
    assert "# Ours." in Path("a/config.yaml").read_text()
    assert relgaze("analyze --study a --jobs 1").status == 0
    for name in ("fixations", "words", "quality", "trials", "corrections"):
        own, here = (pd.read_csv(f"{study}/results/{name}.csv") for study in "ba")
        here = here[here["participant"] == "B-p01"].reset_index(drop=True)
        columns = own.columns.drop(["participant", "id"], errors="ignore")
        pd.testing.assert_frame_equal(here[columns], own[columns], check_dtype=False)

    relgaze("import 2.csv --study a")
    listed = relgaze("study list --study a --json").json()["sessions"]
    assert [(x["participant"], x["corrections"], x["excluded_by_hand"]) for x in listed] == [
        ("B-p01", 1, "withdrew consent"),
        ("P01", 0, ""),
    ]


def test_merging_again_brings_only_what_is_new_and_overwrites_nothing(relgaze, record):
    record("a", "P01", 1)
    record("b", "P01", 2)
    first = Store("b").corrections.add(1, "1", Change("exclude"), "Ann", "")
    relgaze("study merge b --study a --prefix B-")
    assert "nothing new" in relgaze("study merge b --study a --prefix C-").out
    Store("b").corrections.revoke(first.id, "Ann", "")
    record("b", "P01", 3)
    record("b", "P01", 2, "--task", "titles")
    write("b/config.yaml", "exclusions: {trials: {require_correct: true}}")
    merged = relgaze("study merge b --study a --json").json()
    assert [len(merged[name]) for name in ("added", "updated", "unchanged")] == [1, 1, 0]
    assert "require_correct is True there and False here" in str(merged["warnings"])
    assert people("a") == [("B-P01", 1), ("B-P01", 2), ("P01", 1)]
    session = Store("a").sessions()[0]
    assert (session.task, [bool(x.undone) for x in session.corrections]) == ("titles", [True])

    relgaze("import 2.csv --study a --task ours")
    relgaze("import 2.csv --study b --task theirs")
    assert "keeps its own" in relgaze("study merge b --study a").err
    assert Store("a").sessions()[0].task == "ours"


def test_someone_who_was_removed_does_not_come_back_unasked(relgaze, record):
    record("b", "P01", 1)
    record("b", "P02", 2)
    Store("b").form.add_rater("P02", [["A title", "Another"]], n_choices=1)
    relgaze("study merge b --study a")
    assert relgaze("study remove --participant P02 --yes --study a").status == 0
    record("b", "P03", 3)
    assert "--restore" in relgaze("study merge b --study a").err
    assert (people("a"), Store("a").form.raters()) == ([("P01", 1), ("P03", 1)], [])
    assert relgaze("study rename P01 Q01 --study a").status == 0
    record("b", "P01", 4)
    relgaze("study merge b --study a --restore")
    assert people("a") == [("P02", 1), ("P03", 1), ("Q01", 1), ("Q01", 2)]


def test_a_table_of_several_people_stays_theirs_and_other_texts_are_named(relgaze, record):
    write("trials.csv", "trial,participant,item\n1,P01,x\n2,P02,y\n")
    record("a", None, 1, "--trials", "trials.csv")
    record("b", None, 2, "--trials", "trials.csv")
    words = pd.read_csv("words.csv")
    words.assign(text=words["text"] + "s").to_csv("words.csv", index=False)
    relgaze("import 2.csv --words words.csv --study b")
    assert "in 2 items: x, y" in relgaze("study merge b --study a --prefix B").err
    assert relgaze("import 2.csv --study a --json").json()["unchanged"] == 1
    assert [name for name, _ in people("a")] == ["BP01", "BP02", "P01", "P02"]


def test_a_released_study_arrives_whole_even_after_a_failure_midway(relgaze, monkeypatch):
    old = old_studies.unpacked(1, Path("old"))
    (old / "data/trackers/1").mkdir(parents=True, exist_ok=True)
    write(old / "data/trackers/1/own.edf", "gaze")
    before = contents(old)
    with monkeypatch.context() as patch:
        patch.setattr(Copier, "add_corrections", Mock(side_effect=MemoryError))
        assert relgaze("study merge old --study new").status == 2
    assert people("new") == []
    assert relgaze("study merge old --study new").status == 0
    assert "nothing new" in relgaze("study merge old --study new").out
    kept = json.loads((old_studies.STUDIES / "format-1.json").read_text(encoding="utf-8"))
    assert old_studies.stored("new") == kept
    assert [path.name for path in Path("new/data/trackers").glob("*/own.edf")] == ["own.edf"]
    assert contents(old) == before


def test_import_takes_nothing_of_a_study_for_recordings(relgaze, record):
    record("labs/b", "P01", 1)
    relgaze("analyze --study labs/b --jobs 1")
    shutil.copytree("labs/b/results", "sent")
    for path in ("labs/b", "labs/b/data", "labs/b/results/fixations.csv", "sent", "labs"):
        ran = relgaze("import --study a", path)
        assert ran.status == 2
        assert "relgaze study merge" in ran.err, path
    assert not Path("a").exists()
    assert "'P01' and 'p_1'" in record("labs/b", "p_1", 2).err


def test_an_excluded_participant_is_named_in_bids_and_not_drawn_in_the_report(relgaze, record):
    record("a", "P01", 1)
    record("a", "P02", 2)
    write("a/config.yaml", SCREEN % 60 + "exclusions:\n  by_hand: {P02: withdrew consent}\n")
    assert "P02 (by hand: withdrew consent" in relgaze("export bids --study a --out all").err
    some = relgaze("export bids --study a --out some --without-excluded --json").json()
    assert (some["excluded"], [x["participant"] for x in some["left_out"]]) == ({}, ["P02"])
    assert "P02" not in str(contents("some"))
    report_study(Path("a"), models=(), n_jobs=1)
    page = Path("a/report/index.html").read_text(encoding="utf-8").replace(" ", "")
    assert '"participant":"P01"' in page
    assert '"participant":"P02"' not in page


def test_names_are_alike_only_by_case_separators_and_leading_zeros():
    assert {plain_name(name) for name in ("s01", "S01", "s_1", "S 001")} == {"s1"}
    assert len({plain_name(name) for name in ("1-11", "11-1", "s10", "s1", "s100", "1-01")}) == 6


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only this.",
        "encoding: cp1250",
        "exclusions:\nencoding: cp1250",
        "exclusions:\n    correct_column: ok # Ours.\n",
        "exclusions:\n  by_hand: {}  # Nobody.\n",
        "exclusions:\n  by_hand:\n  correct_column: ok\n",
        "exclusions:\n  by_hand:\n    # Tired.\n    P1: slept\n",
        "exclusions: {by_hand: {P1: slept}}",
    ],
)
def test_an_exclusion_is_added_however_the_settings_are_written(text):
    edited = with_entries(text, ("exclusions", "by_hand"), {"007": "née: #1"})
    expected = yaml.safe_load(text) or {}
    rules = expected["exclusions"] = expected.get("exclusions") or {}
    rules["by_hand"] = {**(rules.get("by_hand") or {}), "007": "née: #1"}
    assert yaml.safe_load(edited) == expected
    assert edited.count("# ") == text.count("# ")

"""`study annotate`, and what importing again does to columns that were given before."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import relgaze as package
from relgaze.data.store import Store
from relgaze.errors import InputError
from tests import old_studies
from tests.cli.conftest import succeeding

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")

LINES = ["The old man left", "us the US map."]
TEXTS = " ".join(LINES).split()


def boxes(texts=TEXTS):
    rows = [
        (trial, at + 1, text, 100 * (at % 4), 80 * (at // 4))
        for trial in "123"
        for at, text in enumerate(texts)
    ]
    words = pd.DataFrame(rows, columns=["trial", "word", "text", "left", "top"])
    return words.assign(right=words["left"] + 100, bottom=words["top"] + 80)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A reads items x and y, and B reads x. Each looks at the second line first."""
    path = boxes().iloc[[8 * trial + at for trial in range(3) for at in (4, 5, 0, 1, 2, 3, 6)]]
    start_ms = 1000 * pd.RangeIndex(len(path))
    gaze = {"start_ms": start_ms, "end_ms": start_ms + 200, "x": path.left + 50, "y": path.top + 40}
    trials = pd.DataFrame({"trial": [1, 2, 3], "participant": [*"AAB"], "item": [*"xyx"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("annotating"))
        path[["trial"]].assign(**gaze).to_csv("gaze.csv", index=False)
        boxes().to_csv("words.csv", index=False)
        trials.to_csv("bare.csv", index=False)
        trials.assign(correct=[1, 0, 1]).to_csv("trials.csv", index=False)
        succeeding("import gaze.csv --words words.csv --trials trials.csv --study s")
        Path("s/config.yaml").write_text(
            "lines: {method: none}\nexclusions: {trials: {require_correct: true}}\n", "utf-8"
        )
        succeeding("analyze --study s --jobs 1")
    return folder


@pytest.fixture
def study(relgaze, original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return package.Study("s", n_jobs=1)


def table(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


def test_trials_get_columns_and_keep_the_rest(study, relgaze):
    assert study.trials["excluded"].tolist()[1:] == [True, False]
    Path("late.csv").write_text("Subject;Item;Correct;rt\nA;x;;1,5\nA;y;1;2\nC;x;0;3\n", "utf-8")
    assert relgaze("study annotate late.csv --study s --dry-run --json").json()["rows_matched"] == 2
    assert "rt" not in study.trials
    ran = relgaze("study annotate late.csv --study s")
    assert "correct, of trials: 1 replaced, 1 kept" in ran.out
    assert "line 4 (participant 'C', item 'x')" in ran.err
    trials = study.trials
    assert trials["rt"].fillna(0).tolist() == [1.5, 2, 0]
    assert not trials["excluded"].any()
    assert study.annotate("late.csv").sessions_changed == 0

    done = study.annotate(table("item rt", ("y", None)), erase=True)
    assert done.columns[0].erased == 1
    assert study.trials["rt"].fillna(0).tolist() == [1.5, 0, 0]


def test_a_text_names_words_and_phrases_which_become_regions(study):
    lexicon = table("word zipf", ("the", 7), ("us", 6), ("US", 5), ("map", 4), ("total", 3))
    study.annotate(lexicon)
    study.annotate(table("item text region cloze", ("x", "man left us", "target", 0.5)))
    assert study.words["zipf"].fillna(0).tolist() == [7, 0, 0, 0, 6, 7, 5, 4] * 3
    found = study.regions[["participant", "text", "cloze", "total_time_ms", "first_pass_ms"]]
    assert found.to_numpy().tolist() == [[who, "man left us", 0.5, 600, 200] for who in "AB"]


def test_labels_change_neither_layout_nor_measures(study):
    before = study.words
    # Imported so, one label for each line would make a list, in which no first line is skipped.
    study.annotate(table("text label", (LINES[0], "r"), (LINES[1], "i")))
    after = study.words
    assert after["label"].tolist() == [*"RRRRIIII"] * 3
    pd.testing.assert_frame_equal(after[before.columns], before)

    study.annotate(table("item layout", ("y", "List")))
    study.annotate(table("item sentence difficulty", ("y", 2, 3.5)))
    own = study.sentences.query("item == 'y'").fillna({"difficulty": 0})
    assert own[["label", "difficulty"]].to_numpy().tolist() == [["R", 0], ["I", 3.5]]


def test_nor_do_labels_that_come_with_a_second_import(study, relgaze):
    before = study.words
    boxes(TEXTS).assign(label=[*"RRRRIIII"] * 3).to_csv("words.csv", index=False)
    again = "import gaze.csv --words words.csv --study s"
    assert "3 screens would be taken for another layout" in " ".join(relgaze(again).err.split())
    assert study.words["label"].tolist() == [*"RRRRIIII"] * 3
    pd.testing.assert_frame_equal(study.words[before.columns], before)
    stored = Store("s").sessions()
    relgaze(again)
    assert Store("s").sessions() == stored


def test_annotations_outlast_an_import_which_says_what_it_drops(study, relgaze):
    study.annotate(table("participant age", ("A", 20), ("B", 30)))
    study.annotate(table("word region", (2, "two"), (3, "three")))
    boxes([*TEXTS[:2], "woman", *TEXTS[3:]]).to_csv("words.csv", index=False)
    said = " ".join(
        relgaze("import gaze.csv --words words.csv --trials bare.csv --study s").err.split()
    )
    assert "3 trials no longer have its correct" in said
    assert "no longer has 3 words that had annotations" in said
    assert study.trials["age"].tolist() == [20, 20, 30]
    assert study.regions["region"].tolist() == ["two"] * 3


def test_what_is_unclear_is_refused_and_nothing_is_stored(study):
    for bad, cause in [
        (table("item label", ("x", "R"), ("x", "I")), "gives the same trial 'R'"),
        (table("item label", ("z", "R")), "under item the study has 'x', 'y'"),
        (table("item label", ("x", "R"), (None, "I")), "is empty"),
        (table("text count", ("the", 7), ("man", 2), ("Total", 9)), "sums up the rows above"),
        (table("item rt", ("x", 1.0), ("y", 2.333), ("Mean", 1.67)), "sums up the rows above"),
        (table("name colour", ("x", "red")), "says what its rows are about"),
        (table("word first_pass_ms", (1, 5)), "relgaze itself makes first_pass_ms"),
        (table("item region", ("x", "target")), "does not say to which words"),
    ]:
        with pytest.raises(InputError, match=cause):
            study.annotate(bad)
    assert not any(each.annotations for each in Store("s").sessions())


@pytest.mark.long
def test_a_study_of_the_first_format_is_annotated_whatever_its_sessions_source(relgaze):
    study = package.Study(old_studies.unpacked(1, Path("old")), n_jobs=1)
    before, corrections = study.words, Path("old/results/corrections.csv").read_bytes()
    study.annotate(table("word region label", (1, "start", "C"), (2, "start", "C")))
    sources = study.regions.merge(study.trials, on=["participant", "trial"])["source"]
    assert {"imported"} < set(sources)
    same = before.columns.drop("label", errors="ignore")
    pd.testing.assert_frame_equal(study.words[same], before[same])
    assert Path("old/results/corrections.csv").read_bytes() == corrections

"""Every layout and response, from the simulated reader to models, the report and BIDS."""

import json

import pandas as pd
import pytest

import relgaze
from relgaze.cli import main
from relgaze.errors import InputError
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.session.running import run_session
from tests.forks import fork_side_processes
from tests.own_tasks import FAST, task_rows, write_task

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")

GRADES = ["useless", "fair", "good", "perfect"]
HEIGHT_PX = 600
HEBREW = ["הילד קרא ספר מעניין בגן הגדול", "מחר יירד גשם חזק בכל הארץ"]


def command(*words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    assert ended.value.code == 0


@pytest.fixture(scope="module")
def updates():
    return []


@pytest.fixture(scope="module")
def study(tmp_path_factory, updates):
    folder = tmp_path_factory.mktemp("own")
    long = task_rows(3, ["useless", "perfect", "fair", "good"] * 3)
    long = [row | {"tone": f"t{at % 2}", "skipped": "x"} for at, row in enumerate(long)]
    write_task(
        folder, "long", rows=long, layout="passage", response="rate_each", scale=GRADES,
        keep_prompt=True,
    )  # fmt: skip
    write_task(folder, "hits", labels="RII", layout="results", response="choose")
    wrapped = [row | {"text": " ".join([row["text"]] * 3)} for row in task_rows(2, "--")]
    write_task(folder, "whole", rows=wrapped, response="rate", scale=["no", "yes"])
    hebrew = [{"item": "h", "text": text} for text in HEBREW]
    write_task(folder, "hebrew", rows=hebrew, response="none", min_reading_ms=9000)
    # In so large a font, a short passage takes more than one screen.
    with (folder / "config.yaml").open("a", encoding="utf-8") as config:
        config.write("page: {font_size_px: 24}\n")
    with pytest.MonkeyPatch.context() as patch:
        fork_side_processes(patch.setattr)
        run_session(folder, "S01", "long", on_update=updates.append, **FAST)
    for task in ("hits", "whole", "hebrew"):
        run_session(folder, "S01", task, **FAST)
    return relgaze.Study(folder, n_jobs=1)


@pytest.fixture(scope="module")
def of_task(study):
    with analyzed(study.path, n_jobs=1) as analysis:
        tables = {x: analysis.table(x) for x in ("trials", "words", "sentences", "fixations")}
    trials = tables["trials"]
    return lambda task, name: tables[name][
        tables[name]["trial"].isin(trials["trial"][trials["task"] == task])
    ]


def test_a_passage_is_read_over_all_its_screens(of_task):
    words, fixations = of_task("long", "words"), of_task("long", "fixations")
    screens = sorted(set(words["top"] // HEIGHT_PX))
    assert len(screens) > 1
    on_words = fixations.merge(words[["trial", "word", "top"]])
    assert sorted(set(on_words["scroll_y"] // HEIGHT_PX)) == screens
    assert (on_words["top"] // HEIGHT_PX == on_words["scroll_y"] // HEIGHT_PX).mean() > 0.98


def test_both_labels_and_the_sheet_s_columns_reach_the_sentences(of_task):
    sentences = of_task("long", "sentences").query("item == 'i1'").sort_values("sentence")
    assert sentences["sheet_label"].tolist() == ["useless", "perfect", "fair", "good"] * 3
    assert sentences["tone"].tolist() == ["t0", "t1"] * 6
    assert set(sentences["label_source"]) == {"reader"}
    assert sentences["label"].tolist() == sentences["reader_label"].tolist()


def test_the_reader_reads_and_rates_by_the_sheet_with_some_errors(of_task):
    sentences = of_task("long", "sentences")
    assert 0.6 < (sentences["reader_label"] == sentences["sheet_label"]).mean() < 1
    trials = of_task("long", "trials")
    assert (trials["correct"].any(), trials["excluded"].any()) == (False, False)
    times = sentences.groupby("sheet_label")["total_time_ms"].mean()
    assert times["perfect"] > times["useless"]


def test_the_other_responses_become_labels(of_task):
    picks = of_task("hits", "sentences").groupby("trial")["reader_label"].agg(sorted)
    assert picks.tolist() == [["I", "I", "R"]] * 2
    whole = of_task("whole", "trials")
    assert whole["label"].isin(["no", "yes"]).all()
    assert whole["label_source"].tolist() == ["reader"] * 2
    assert of_task("hebrew", "sentences")["label"].isna().all()


def test_hebrew_is_read_leftward_until_the_minimum_time(of_task):
    assert of_task("hebrew", "trials")["duration_ms"].item() >= 9000
    steps = of_task("hebrew", "fixations").groupby("line")["x"].diff().dropna()
    assert (steps < 0).mean() > 0.6


def test_a_prompt_is_measured_and_not_scored(study, of_task):
    prompt = of_task("long", "words").query("region == 'prompt'")
    assert prompt["fixation_count"].sum() > 0
    assert prompt["sentence"].isna().all()
    assert len(study.predict(task="long", unread=True)) == 3 * 12


@pytest.mark.parametrize("labels", ["sheet", "reader"])
def test_grades_are_cut_in_the_order_of_the_scale(study, of_task, labels):
    cut = study.predict(task="long", labels=labels, threshold="good")
    both = cut.merge(of_task("long", "sentences"), on=["trial", "sentence"])
    expected = both[f"{labels}_label"].isin(["good", "perfect"]).map({True: "R", False: "I"})
    assert both["label_x"].tolist() == expected.tolist()


def test_models_learn_grades_as_they_are_or_cut(study, capsys):
    assert set(study.train("dwell", task="long").classes) == set(GRADES)
    options = "--task long --labels sheet --threshold good --model dwell --no-baselines --folds 3"
    command("evaluate", study.path, *options.split(), "--jobs", 1, "--json")
    assert json.loads(capsys.readouterr().out)["classes"] == ["I", "R"]
    with pytest.raises(InputError, match="they are: useless, fair, good, perfect"):
        study.train(task="long", threshold=3)


def test_live_estimates_follow_the_reader_to_the_last_screen(study, updates):
    first = [each for each in updates if each.trial == "1"]
    last_sentence = max(first[-2].sentences, key=lambda each: each.sentence)
    assert first[-1].final
    assert (len(first[-2].sentences), last_sentence.sentence) == (12, 12)
    assert sum(each.visits > 0 for each in first[-2].sentences) >= 11


def test_the_report_shows_every_task(study):
    command("report", "--study", study.path, "--model", "dwell", "--jobs", 1)
    page = (study.path / "report" / "index.html").read_text("utf-8")
    assert all(f"of the {task} task" in page for task in ("long", "hits", "whole", "hebrew"))


def test_exports_keep_the_labels_and_describe_them(study, tmp_path):
    command("export", "bids", "--study", study.path, "--out", tmp_path / "bids")
    command("import", tmp_path / "bids", "--study", tmp_path / "again")
    columns = ["item", "sentence", "label", "label_source", "sheet_label", "reader_label", "tone"]
    before, after = (
        each.sentences[[*columns, "total_time_ms"]].astype("string").fillna("").to_numpy().tolist()
        for each in (study, relgaze.Study(tmp_path / "again", n_jobs=1))
    )
    assert sorted(after) == sorted(before)
    options = "--no-predictions", "--jobs", 1
    command("export", "tables", "--study", study.path, "--out", tmp_path / "tidy", *options)
    codebook = pd.read_csv(tmp_path / "tidy" / "codebook.csv").set_index(["table", "column"])
    for table in ("trials", "sentences", "words"):
        assert "sheet or reader" in codebook.loc[(table, "label_source"), "meaning"]
    assert "your own files" in codebook.loc[("sentences", "tone"), "meaning"]

"""`relgaze report`, and the predictions that it shows."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from relgaze.errors import InputError
from relgaze.models.baselines import Majority
from relgaze.models.named import MODELS, NamedModel
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.relevance import held_out
from relgaze.workflows.relevance.held_out import study_predictions
from tests.browser import chromium, open_page, saved  # noqa: F401
from tests.invented_readings import add_session, reading
from tests.manual.shortening import shortened  # noqa: F401
from tests.quick_figures import quick_fonts, unrendered  # noqa: F401
from tests.report_pages import page_data

HERE, PAGE = Path(), Path("report/index.html")
QUICK = "report --jobs 1 --model majority --model lda"
pytestmark = [
    pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning"),
    pytest.mark.usefixtures("shortened"),
]


@pytest.fixture(scope="module")
def analysed_study(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    for seed, name in enumerate(["007", "P1", "P2"]):
        add_session(study, name, reading(seed, "abcd"))
    rules = "exclusions: {by_hand: {P2: fell asleep}}"
    (study / "config.yaml").write_text(rules, encoding="utf-8")
    with analyzed(study, n_jobs=1):
        return study


@pytest.fixture
def study(relgaze, analysed_study):
    """Three participants read the same four screens, and P2 is excluded."""
    shutil.copytree(analysed_study, HERE, dirs_exist_ok=True)


def predictions(**options):
    return study_predictions(HERE, models=["lda"], n_jobs=1, **options)


def origins(table):
    return table.groupby("participant")["origin"].agg(set).to_dict()


def relabelled(recording, labels):
    words = recording.words
    return replace(recording, words=words.assign(label=words["label"].map(labels)))


def test_included_trials_get_the_predictions_of_evaluate_and_others_the_builtin(relgaze, study):
    table = predictions().table
    assert origins(table) == {
        "007": {"lda, out of fold"},
        "P1": {"lda, out of fold"},
        "P2": {"the built-in model"},
    }
    assert relgaze("evaluate . --model lda --folds 3 --jobs 1 --out held.csv").status == 0
    own = table[table["participant"] != "P2"]
    assert own["p_R"].tolist() == pytest.approx(pd.read_csv("held.csv")["p_R"].tolist(), abs=1e-4)
    assert (table["p_I"] + table["p_R"]).tolist() == pytest.approx([1] * len(table))


def test_predictions_are_cached_until_an_input_changes(study, monkeypatch):
    first, fits = predictions(), []
    evaluate = held_out.evaluate
    monkeypatch.setattr(held_out, "evaluate", lambda *a, **k: fits.append(1) or evaluate(*a, **k))
    pd.testing.assert_frame_equal(predictions().table, first.table)
    assert not fits
    Path("config.yaml").unlink()
    assert predictions().origin == "lda, out of fold (12 trials)"


def test_a_named_model_never_predicts_gaze_that_it_was_trained_on(relgaze, study):
    assert relgaze("train . --model lda --out mine.json").status == 0
    add_session(HERE, "again", reading(0, "abcd"), source="replay")
    found = predictions(using="mine.json")
    assert origins(found.table)["P2"] == {"the model mine.json"}
    assert "again" not in origins(found.table)
    assert any("No prediction for 4 trials" in each for each in found.tasks[0].cautions)


def test_classes_that_the_builtin_lacks_are_predicted_by_the_studys_own_model(relgaze):
    add_session(HERE, "P1", relabelled(reading(0, "abcd"), {"I": "dull", "R": "gripping"}))
    add_session(HERE, "P2", relabelled(reading(1, "abcd"), {}))
    assert origins(predictions().table)["P2"] == {"lda, out of fold"}
    assert origins(predictions(using="builtin").table)["P2"] == {"the built-in model"}
    Path("config.yaml").write_text("exclusions: {by_hand: {P2: fell asleep}}", encoding="utf-8")
    table = predictions().table
    assert origins(table)["P2"] == {"lda, trained on the study's other trials"}
    assert set(table["predicted"]) == {"dull", "gripping"}


class Unfit(Majority):
    def fit(self, batch):
        raise InputError("It has too little data.")


@pytest.mark.usefixtures("unrendered")
def test_a_model_that_cannot_be_fitted_leaves_the_others_compared(relgaze, study, monkeypatch):
    monkeypatch.setitem(MODELS, "ensemble", NamedModel(f"{__name__}:Unfit", "never fits"))
    result = relgaze(f"{QUICK} --model ensemble --json").json()
    compared = list(result["evaluations"]["question"]["models"])
    assert compared == ["majority", "lda", "dwell", "no-gaze"]
    assert "too little data. The comparison goes on" in PAGE.read_text(encoding="utf-8")
    shown = study_predictions(HERE, models=["majority", "lda", "ensemble"], n_jobs=1)
    assert origins(shown.table)["P1"] == {"lda, out of fold"}
    (alone,) = study_predictions(HERE, models=["ensemble"], n_jobs=1).tasks
    assert (alone.evaluation, "too little data" in " ".join(alone.cautions)) == (None, True)
    assert relgaze("evaluate . --model lda --model ensemble --folds 2 --jobs 1").status == 2


@pytest.mark.usefixtures("unrendered")
def test_with_several_tasks_a_warning_names_its_own(relgaze, study):
    add_session(HERE, "P1", reading(5, "efgh"), task="titles")
    said = relgaze("report --jobs 1 --model majority --json").json()["warnings"]
    assert {each.split(":")[0] for each in said if "resample" in each} == {
        "Task question",
        "Task titles",
    }


def test_an_earlier_report_s_figures_are_removed_and_the_user_s_files_are_not(relgaze, study):
    folder = Path("report/figures")
    folder.mkdir(parents=True)
    for name in ["training.svg", "2-titles-confusion.pdf", "confusion for the paper.pdf"]:
        (folder / name).touch()
    assert relgaze("report --no-models").status == 0
    assert [file.name for file in folder.iterdir()] == ["confusion for the paper.pdf"]


def test_the_page_has_verdicts_scores_and_figures_to_save(relgaze, study, open_page):  # noqa: F811
    result = relgaze(f"{QUICK} --model hmm --figures pdf --json").json()
    names = ["comparison.pdf", "confusion.pdf", "calibration.pdf", "training.pdf", "consensus.pdf"]
    assert [Path(each).name for each in result["figures"]] == names
    for content in (Path(each).read_bytes() for each in result["figures"]):
        assert content.startswith(b"%PDF")
        assert (b"/CIDFontType2" in content, b"/Type3" in content) == (True, False)
    page = open_page(PAGE.resolve().as_uri())
    summary = page.inner_text(".findings")
    assert "2 of 3 participants and 8 of 12 complete trials are included" in summary
    assert "P2 is excluded: by hand: fell asleep" in summary
    assert "× excluded" in page.locator(".verdicts tbody tr").first.inner_text()
    assert page.locator(".counts tr", has_text="by hand").inner_text().split()[-1] == "1"
    # One line in three is relevant.
    assert "66.7" in page.locator(".scores tbody tr").first.inner_text()
    evaluation = result["evaluations"]["question"]
    assert evaluation["verdicts"]["hmm"]["sentence"] in summary
    assert f"gets {evaluation['consensus']['accuracy']:.1%} of" in page.inner_text("#consensus")
    assert page.locator(".consensus .item").count() == 4
    assert page.text_content("#paragraph") == result["methods"]
    drawing = ElementTree.parse(saved(page, "#models .save >> text=SVG", "comparison.svg"))
    assert "hmm" in [each.text for each in drawing.iter("{http://www.w3.org/2000/svg}text")]
    assert [each.url for each in page.requests if not each.url.startswith("data:")] == [page.url]


def test_a_study_without_labels_gets_the_consensus_of_its_included_readers(relgaze):
    for seed, name in enumerate(["P1", "P2", "P3"]):
        add_session(HERE, name, relabelled(reading(seed, "ab"), {}))
    Path("config.yaml").write_text("exclusions: {by_hand: {P2: fell asleep}}", encoding="utf-8")
    assert relgaze("report --jobs 1 --model lda").status == 0
    assert "It has not been scored" in PAGE.read_text(encoding="utf-8")
    shown = pd.DataFrame(predictions().tasks[0].consensus)
    assert relgaze("predict . --out p.csv --consensus c.csv").status == 0
    assert shown["readers"].tolist() == [2] * 6
    assert shown["p_I"].tolist() == pytest.approx(pd.read_csv("c.csv")["p_I"].tolist(), abs=1e-4)


@pytest.mark.usefixtures("quick_fonts")
def test_tasks_of_every_kind_share_one_report(relgaze):
    whole = reading(1, "abcdefgh", label=["yes", "no", "no", "yes"] * 2)
    add_session(HERE, "P1", relabelled(whole, {}), task="whole")
    add_session(HERE, "P2", relabelled(reading(2, prompt="Who?"), {}), task="unlabelled")
    add_session(HERE, "P3", replace(reading(3), words=reading().words[:0]), task="wordless")
    result = relgaze(f"{QUICK} --json").json()
    assert [task for task, scores in result["evaluations"].items() if scores] == ["whole"]
    data = page_data(PAGE)
    first = {data["sessions"][each["session"]]["task"]: each for each in reversed(data["trials"])}
    assert [each[:2] for each in first["whole"]["judged"]] == [[1, "yes"]]
    assert data["origins"][first["unlabelled"]["origin"]] == "the built-in model"
    assert (first["wordless"]["lines"], len(first["wordless"]["gaze"])) == ([], 4 * 12)
    assert relgaze("report --task wordless --no-models").status == 0
    assert len(page_data(PAGE)["sessions"]) == 1


def test_imported_fixations_get_no_detector_and_no_relevance_unasked(relgaze, shared_data):
    for name in "fixations.csv", "words.csv":
        table = pd.read_csv(shared_data / "carr" / name)
        table[table["trial"].isin(["trial_0", "trial_2"])].to_csv(name, index=False)
    assert relgaze("import fixations.csv --words words.csv").status == 0
    result = relgaze("report --jobs 1 --json").json()
    assert 'named "fixations" after a file' in result["gaps"][0]
    for said in "taken as the recordings gave them", "each screen was treated as one passage.":
        assert said in result["methods"]
    for undone in "detector", "pixels a degree", "data loss above", "measured rate":
        assert undone not in result["methods"]
    assert (page_data(PAGE)["origins"], page_data(PAGE)["colours"]) == ([], [])
    assert relgaze("report --jobs 1 --using builtin").status == 0
    assert page_data(PAGE)["origins"] == ["the built-in model"]


def test_a_figure_has_one_value_on_the_whole_page(relgaze, open_page):  # noqa: F811
    """Both readers lose most of trial b, and P2 is excluded anyway."""
    for name in "P1", "P2":
        recording = reading(0, "abc", start_ms=[0, 2600, 5200])
        samples = recording.samples
        is_lost = (samples["trial"] == "b") & (samples.index % 200 < 120)
        samples = samples.assign(x=samples["x"].mask(is_lost), y=samples["y"].mask(is_lost))
        # A shorter trial, so that a mean over trials differs from one over time.
        checks = pd.DataFrame({"time_ms": [-10], "kind": "drift", "mean_error_deg": 0.37})
        add_session(HERE, name, replace(recording, samples=samples[:-350], calibrations=checks))
    Path("config.yaml").write_text("exclusions: {by_hand: {P2: fell asleep}}", encoding="utf-8")
    assert "Trials excluded singly: data loss (1)" in relgaze("report --no-models --jobs 1").out
    page = open_page(PAGE.resolve().as_uri())
    text = " ".join(page.text_content("main").split())
    assert re.findall(r"(\d+) (?:trials? (?:is |are )?excluded )?singly", text) == ["1"] * 3
    session, verdict = (
        page.locator(f"{table} tbody tr", has_text="P1").locator("td").all_text_contents()
        for table in ("#sessions", ".verdicts")
    )
    (loss,) = (cell for cell in session if "%" in cell)
    assert loss in verdict
    assert f"data loss was {loss}" in text
    assert "0.37°" in session


def test_a_rating_that_differs_from_the_sheet_is_no_wrong_answer(relgaze):
    recording = reading(response="good, poor, fair", correct=False)
    graded = recording.words["line"].map({1: "good", 2: "poor", 3: "fair"})
    words = recording.words.assign(label=graded, reader_label=graded)
    add_session(HERE, "P1", replace(recording, words=words), task="snippets")
    task = "{sheet: s.csv, response: rate_each, scale: [poor, fair, good]}"
    Path("config.yaml").write_text(f"tasks: {{snippets: {task}}}", encoding="utf-8")
    assert relgaze("report --no-models --jobs 1").status == 0
    data = page_data(PAGE)
    assert [("response" in each, "right" in each) for each in data["trials"]] == [(True, False)] * 2
    assert [name for name, _ in data["colours"]] == ["poor", "fair", "good"]


@pytest.mark.usefixtures("quick_fonts")
@pytest.mark.parametrize("n_sound", [0, 1])
def test_a_failed_session_is_named_and_its_folder_is_not(relgaze, n_sound):
    add_session(HERE, "P1", reading(0))
    next(Path("data/samples").iterdir()).write_bytes(b"damaged")
    for seed in range(n_sound):
        add_session(HERE, "P2", reading(seed + 1))
    assert relgaze(QUICK).status == 0
    page = PAGE.read_text(encoding="utf-8")
    assert "P1, session 1 could not be analysed" in page
    assert str(Path.cwd()) not in page


def test_a_study_of_replays_has_no_participant(relgaze):
    add_session(HERE, "P1", reading(), source="replay")
    assert relgaze(f"{QUICK} --json").json()["evaluations"] == {"question": None}
    assert "There is no participant yet" in PAGE.read_text(encoding="utf-8")


def test_a_new_study_is_told_how_to_get_sessions(relgaze):
    assert relgaze("report").status == 2
    assert not PAGE.parent.exists()
    relgaze("init .")
    assert relgaze("report").status == 0
    assert "relgaze import" in PAGE.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--model ldb", "lda"),
        ("--task titles", "question"),
        ("--figures gif", "svg"),
        ("--using none.json", "none.json"),
        ("--no-models --model lda", "contradicts"),
    ],
)
def test_a_mistaken_option_writes_nothing(relgaze, study, options, said):
    ran = relgaze(f"report {options}")
    assert (ran.status, said in ran.err, PAGE.exists()) == (2, True, False)

import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from relgaze.errors import InputWarning
from relgaze.workflows import exploring
from relgaze.workflows.sources import Source
from tests.invented import as_batch, invented_visits, write_pascal
from tests.quick_figures import quick_fonts  # noqa: F401

pytestmark = pytest.mark.usefixtures("quick_fonts")
UNSUPERVISED = ["distributions", "correlations", "components", "maps", "planes"]


def figures(page):
    return re.findall(r'id="figure-(\w+)"><svg', page)


def test_a_table_gives_every_view_and_names_what_it_left_out(relgaze):
    visits = invented_visits(n_participants=2).assign(pupil_max=np.nan, launch_px=7.0)
    visits["landing_px"] += 900 * (visits["label"] == "R")
    result = relgaze("explore --json", write_pascal(visits, Path("a.csv"))).json()
    assert result["left_out"] == {"launch_px": "constant", "pupil_max": "missing"}
    best = result["features"][0]
    assert best["name"] == "landing_px"
    assert 0 < best["importance"]["low"] < best["importance"]["value"]
    assert (result["held_out"]["grouping"], result["held_out"]["n_groups"]) == ("item", 10)
    page = Path(result["page"]).read_text("utf-8")
    assert set(figures(page)) == {*UNSUPERVISED, "ranking", "discriminants"}
    assert "Left out as wholly missing: pupil_max." in page
    assert "R = relevant" in page
    assert page.count('.pdf" href="data:application/pdf') == len(figures(page))
    # The features are sorted, so no definition can lean on the one before.
    assert not re.search(r"<small>[^<]*\b(the same|those)\b", page)
    assert not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.parametrize(("label", "why"), [(None, "There are no labels"), ("I", "Every label is")])
def test_without_two_classes_the_page_has_the_other_views(relgaze, label, why):
    visits = invented_visits(n_participants=1, n_items=1).assign(label=label)
    # One feature is the least that can be drawn.
    visits[visits.columns[9:]] = 1.0
    ran = relgaze("explore --out new/folder", write_pascal(visits, Path("a.csv")))
    path = Path("new/folder/explore.html")
    assert f"Wrote {path}" in ran.out
    assert why in ran.err
    assert why in path.read_text("utf-8")
    assert figures(path.read_text("utf-8")) == UNSUPERVISED


def test_a_study_of_whole_trials_keeps_its_cautions_and_its_odd_labels(relgaze, monkeypatch):
    batch = as_batch(invented_visits(n_participants=3, n_items=8, labels="R"))
    labels = ["<b>$\\x$", "_other"] * 12
    batch = replace(batch, index=batch.index.assign(label=labels), whole_trials=True)

    def load_study(source, **options):
        warnings.warn("These sessions are not real gaze.", InputWarning, stacklevel=1)
        return Source("study", Path("study"), "", batch, whole_trials=True)

    Path("study").mkdir()
    monkeypatch.setattr(exploring, "load_source", load_study)
    result = relgaze("explore study --json").json()
    assert (result["unit"], result["feature_set"]) == ("trial", "summaries")
    assert "not real gaze" in result["warnings"][0]
    page = Path("study/results/explore.html").read_text("utf-8")
    assert "not real gaze" in page
    assert "<b>$" not in page
    assert "&lt;b&gt;$\\x$</text>" in page
    assert "_other</text>" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "at least 5 sentences, and these data have 3"),
        ("--features summary", "Did you mean 'summaries'?"),
        ("--out a.csv", "Name a .html file, or a folder"),
    ],
)
def test_bad_input_gets_a_message_and_no_page(relgaze, options, message):
    write_pascal(invented_visits(n_participants=1, n_items=1, labels="IRC"), Path("a.csv"))
    ran = relgaze(f"explore a.csv {options}")
    assert ran.status == 2
    assert message in ran.err
    assert not list(Path().glob("*.html"))

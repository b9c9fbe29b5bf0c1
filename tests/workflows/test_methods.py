"""The methods paragraph says what was recorded, and no more."""

from dataclasses import replace

import pytest

from relgaze.analysis.exclusions import PARTICIPANT_RULES, TRIAL_RULES
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.report.methods import as_text
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.config import Config
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.reporting.methods import methods_paragraph
from relgaze.workflows.reporting.methods_exclusions import exclusions
from relgaze.workflows.reporting.methods_processing import processing
from relgaze.workflows.reporting.methods_steps import Steps
from tests.invented_readings import SCREEN, add_session, reading

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
# A session's own record stands for these, or else they do not touch its gaze.
NOT_OF_ANALYSIS = {
    *("screen", "tracker", "display", "page", "calibration"),
    *("tasks", "texts", "form", "readers", "encoding"),
}
# The first names a column, and the second shows among the counts.
NOT_STATED = {"exclusions.correct_column", "exclusions.by_hand"}
RULED = {rule.column for rule in (*PARTICIPANT_RULES, *TRIAL_RULES)}
OTHER_CHOICE = {"detector": "ivt", "eye": "left", "method": "none", "layout": "list"}


def paragraph(study, settings=""):
    (study / "config.yaml").write_text(settings, "utf-8")
    with analyzed(study, n_jobs=1) as analysis:
        return as_text(methods_paragraph(study, analysis))


def leaves(section, path=()):
    for name, value in section:
        if isinstance(value, Settings):
            yield from leaves(value, (*path, name))
        else:
            yield (*path, name), value


def changed(section, path, value):
    name, *rest = path
    inner = changed(getattr(section, name), rest, value) if rest else value
    return section.model_copy(update={name: inner})


def test_every_setting_of_the_analysis_changes_the_paragraph(tmp_path):
    add_session(tmp_path, "P1", reading())
    with analyzed(tmp_path, n_jobs=1) as analysis:
        verdicts = analysis.participants, analysis.exclusions, analysis.judged
        steps = replace(Steps.of(analysis.sessions[0].tables), layouts={"passage", "list"})
    # A rule is stated only if it had something to judge.
    verdicts = [table.assign(**dict.fromkeys(RULED & set(table), 0.5)) for table in verdicts]

    def said(config):
        return [*processing(config, [steps]), *exclusions(config.exclusions, *verdicts)]

    merging = changed(Config(), ["fixations", "merge_below_ms"], 80)
    bases = [changed(merging, ["fixations", "detector"], d) for d in ("adaptive", "ivt", "idt")]
    unsaid = {
        ".".join(path)
        for path, value in leaves(Config())
        if path[0] not in NOT_OF_ANALYSIS
        and all(said(c) == said(changed(c, path, OTHER_CHOICE.get(path[-1], 0.123))) for c in bases)
    }
    assert unsaid == NOT_STATED


def test_what_is_unknown_is_a_gap_and_never_a_default(tmp_path):
    add_session(tmp_path, "P1", replace(reading(), screen=Screen()), "imported")
    text = paragraph(tmp_path)
    for gap in ("the tracker's make", "the viewing distance", "the calibration", "accuracy at"):
        assert f"[fill in: {gap}" in text
    assert "assumed 40 pixels a degree" in text
    assert "Fixations were detected with relgaze's noise-adaptive detector" in text
    for undone in "9 points", "both eyes were", "validation error above":
        assert undone not in text
    text = paragraph(tmp_path, "screen: {distance_cm: 57}")
    assert "57 cm. [fill in: confirm this geometry, which for 1 session comes from config" in text


def test_differences_corrections_and_exclusions_are_counted(tmp_path):
    near = SCREEN.model_copy(update={"distance_cm": 50})
    for name, screen in ("P1", SCREEN), ("P2", SCREEN), ("P3", near):
        add_session(tmp_path, name, replace(reading(), screen=screen), "simulated")
    corrections = Corrections(tmp_path)
    corrections.shift("P1", "1", 0, 5, who="me")
    corrections.exclude("P1", "2", who="me", why="sneezed")
    text = paragraph(tmp_path, "exclusions: {by_hand: {P2: fell asleep}}")
    for phrase in (
        "3 simulated readers completed 6 trials",
        "250 Hz",
        "65 cm (2 sessions) or 50 cm (1 session)",
        "all fixations were shifted in 1 trial",
        "1 was excluded, with 2 trials (by hand, fell asleep: 1)",
        "remaining trials, 1 was excluded (by hand, sneezed: 1)",
        "This left 3 of 6 trials, from 2 participants",
    ):
        assert phrase in text

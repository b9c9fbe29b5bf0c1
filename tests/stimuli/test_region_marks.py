"""The texts are model-written."""

import json

import pytest

from relgaze.errors import InputWarning
from relgaze.experiment.steps import plan_from_json, plan_to_json
from relgaze.stimuli.pages import draw_trial
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.sheets import read_sheet
from relgaze.stimuli.style import PageStyle

MARKED = "At dawn she saw [the very old man with a hat]{target} [leave]{spill over}. He [sic] ran."
SHOWN = "At dawn she saw the very old man with a hat leave. He [sic] ran."


def sheet_of(folder, text, task="own", **settings):
    rows = f"item,prompt,heading,text,label\n1,Who?,A head,No marks.,I\n1,,,{text},C\n"
    (folder / "sheet.csv").write_text(rows, encoding="utf-8")
    tasks = TaskSettings.model_validate({task: {"sheet": "sheet.csv", **settings}})
    return read_sheet(folder, task, tasks)


@pytest.mark.parametrize("layout", ["list", "passage", "results"])
def test_marks_name_words_across_a_line_break_and_change_no_pixel(tmp_path, layout):
    pages = []
    for text in (MARKED, SHOWN):
        (item,) = sheet_of(tmp_path, text, layout=layout, keep_prompt=True).items
        (trial,) = plan_from_json(json.loads(json.dumps(plan_to_json([item.trial]))))
        assert trial == item.trial
        pages.append(draw_trial(trial, (400, 500), PageStyle(font_size_px=16)))
    assert pages[0].image.tobytes() == pages[1].image.tobytes()
    regions = pages[0].words.groupby("region")
    texts = regions["text"].agg(" ".join)
    assert (texts["target"], texts["spill over"]) == ("the very old man with a hat", "leave.")
    assert regions["line"].nunique()["target"] > 1


def test_a_preset_shows_its_brackets_unless_it_is_told_of_marks(tmp_path):
    with pytest.warns(InputWarning, match="tasks.question.region_marks"):
        assert sheet_of(tmp_path, MARKED, "question").items[0].trial.lines[1].text == MARKED
    (item,) = sheet_of(tmp_path, MARKED, "question", region_marks=True).items
    assert item.trial.lines[1].text == SHOWN


@pytest.mark.parametrize(
    "text", ["un[kind]{a} man", "[man]{}", "[man] {a}", "[old [man]{a}]{b}", "[man{a}", "man]{a}"]
)
def test_a_broken_mark_is_a_fault_of_its_row(tmp_path, text):
    assert [(each.kind, each.row) for each in sheet_of(tmp_path, text).faults] == [("region", 3)]

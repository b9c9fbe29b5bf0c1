"""A picture of each screen that a sheet gives."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

from relgaze.data.files import delete, make_folder
from relgaze.data.held_files import patiently
from relgaze.errors import InputError
from relgaze.stimuli.layout import Size, lay_out_prose, lay_out_trial
from relgaze.stimuli.lists import plan_from_sheet
from relgaze.stimuli.pages import draw_preview
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.sheets import Sheet
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import PlannedTrial

_OUR_NAME = re.compile(r"\d{3,}-[\w-]*\.png")


def write_previews(
    sheet: Sheet, task: str, settings: TaskSettings, size_px: Size, style: PageStyle, folder: Path
) -> int:
    """Replace the previews in `folder`, and return their number. Faulty screens are drawn too."""
    layouts = {"000-instructions": lay_out_prose(settings.of(task).instructions, size_px, style)}
    for number, trial in enumerate(_every_trial(sheet, task, settings), start=1):
        name = f"{number:03}-" + re.sub(r"[^\w-]", "_", trial.item)[:40]
        if trial.prompt:
            layouts[f"{name}-prompt"] = lay_out_prose(trial.prompt, size_px, style)
        layouts[name] = lay_out_trial(trial, size_px, style)
    make_folder(folder)
    for old in folder.iterdir():
        if _OUR_NAME.fullmatch(old.name):
            delete(old)
    for name, layout in layouts.items():
        image = draw_preview(layout, size_px, style)
        width, height = size_px
        for at in range(layout.n_screens):
            part = f"-screen-{at + 1}" if layout.n_screens > 1 else ""
            screen = image.crop((0, at * height, width, (at + 1) * height))
            patiently(screen.save, folder / f"{name}{part}.png", compress_type=zlib.Z_RLE)
    return sum(layout.n_screens for layout in layouts.values())


def _every_trial(sheet: Sheet, task: str, settings: TaskSettings) -> list[PlannedTrial]:
    """Items as they stand in the sheet, or as many screens as the titles can fill."""
    if task == "titles":
        everything = {"trials": None, "practice_trials": len(sheet.titles)}
        settings = settings.model_copy(update={task: settings.titles.model_copy(update=everything)})
        # Too few for one screen, which the checks report.
        with suppress(InputError):
            return plan_from_sheet(sheet, task, settings, participant="")
    return [item.trial for item in sheet.items]

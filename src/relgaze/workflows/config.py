"""A study's config.yaml. Each section is defined beside the code that uses it."""

from pathlib import Path

from pydantic import Field

from relgaze.analysis.exclusions import ExclusionSettings
from relgaze.analysis.fixations import FixationSettings
from relgaze.analysis.lines import LineSettings
from relgaze.analysis.measures import MeasureSettings
from relgaze.data.readers import ReaderSettings
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.settings_file import read_settings
from relgaze.errors import InputError
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.displays.settings import DisplaySettings
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.settings import TrackerSettings
from relgaze.stimuli.settings import PageStyle, TaskSettings
from relgaze.workflows.ratings.form_texts import FormTexts

CONFIG_NAME = "config.yaml"


class Config(Settings):
    """All of a study's settings."""

    screen: Screen = Field(
        default=Screen(),
        description="The screen. A real tracker needs both sizes and the distance.",
    )
    tracker: TrackerSettings = Field(
        default=TrackerSettings(),
        description="The eye tracker. None is contacted until one is named.",
    )
    display: DisplaySettings = Field(default=DisplaySettings(), description="The window.")
    page: PageStyle = Field(default=PageStyle(), description="How screens are drawn.")
    calibration: CalibrationSettings = Field(
        default=CalibrationSettings(), description="Calibration, validation and the drift check."
    )
    tasks: TaskSettings = Field(
        default=TaskSettings(), description="The three tasks, and their stimulus sheets."
    )
    texts: Texts = Field(
        default=Texts(),
        description="What participants read, to translate. Leave the names in braces as they are.",
    )
    form: FormTexts = Field(
        default=FormTexts(), description="What raters read on the web form, to translate likewise."
    )
    readers: ReaderSettings = Field(
        default=ReaderSettings(), description="How other programs' recordings are read."
    )
    fixations: FixationSettings = Field(
        default=FixationSettings(), description="Fixation detection."
    )
    lines: LineSettings = Field(
        default=LineSettings(), description="How fixations get their lines."
    )
    measures: MeasureSettings = Field(default=MeasureSettings(), description="Reading measures.")
    exclusions: ExclusionSettings = Field(
        default=ExclusionSettings(),
        description="Who and what models do not learn from. Settle these before you look at "
        "results. `null` switches a rule off, and what was not measured is not judged.",
    )


def load_config(folder: Path | str) -> Config:
    """The settings of the study in `folder`, or the defaults if it has no config.yaml."""
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. Check the name given with --study.")
    path = Path(folder) / CONFIG_NAME
    return read_settings(path, Config) if path.exists() else Config()

"""A study's config.yaml. Each section is defined beside the code that uses it."""

import re
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from relgaze.analysis.exclusions import ExclusionSettings
from relgaze.analysis.fixations import FixationSettings
from relgaze.analysis.frequency import checked_language
from relgaze.analysis.lines import LineSettings
from relgaze.analysis.measures import MeasureSettings
from relgaze.data.readers import ReaderSettings
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.settings_file import read_settings
from relgaze.data.text import read_head
from relgaze.data.text.encoding import checked_code_page, using_encoding
from relgaze.errors import InputError
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.displays.settings import DisplaySettings
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.settings import TrackerSettings
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.style import PageStyle
from relgaze.workflows.ratings.form_texts import FormTexts

CONFIG_NAME = "config.yaml"
_ENCODING_LINE = re.compile(r"""(?im)^["']?encoding["']?\s*:\s*["']?([\w-]+)""")


class Config(Settings):
    """All of a study's settings."""

    encoding: Annotated[str, AfterValidator(checked_code_page)] | None = Field(
        default=None,
        description="The code page of text files that are not Unicode, this one included: cp1250 "
        "(Central European), cp1251 (Cyrillic), cp1252 (Western), cp1254 (Turkish), cp932 "
        "(Japanese) and so on. Unset, cp1252 is assumed, with a warning.",
    )
    language: Annotated[str, AfterValidator(checked_language)] | None = Field(
        default=None,
        description="The texts' language, such as en or de. With it, each word gets its "
        "zipf_frequency, which needs relgaze[frequency].",
    )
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
        default=TaskSettings(), description="The tasks, and their stimulus sheets."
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

    def decoding(self) -> AbstractContextManager[None]:
        """Return a block in which text files that are not Unicode are read in `encoding`."""
        return using_encoding(self.encoding)


def load_config(folder: Path | str) -> Config:
    """Read the settings of the study in `folder`, or the defaults if it has no config.yaml."""
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. Check the name given with --study.")
    path = Path(folder) / CONFIG_NAME
    if not path.exists():
        return Config()
    with using_encoding(_own_encoding(path)):
        config = read_settings(path, Config)
    return config.model_copy(update={"tracker": config.tracker.in_study(folder)})


def _own_encoding(path: Path) -> str | None:
    """Find the code page that config.yaml names, which is needed before it can be parsed."""
    # Any fault is left to `read_settings`, which names its line.
    with suppress(InputError), using_encoding(None):
        if named := _ENCODING_LINE.search(read_head(path)):
            return checked_code_page(named[1])
    return None

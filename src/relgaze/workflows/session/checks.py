"""Find what would spoil a session, before the participant arrives."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgaze.data.files import DATABASE
from relgaze.data.store import Store
from relgaze.errors import InputError, unknown_choice
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.registry import find_tracker
from relgaze.stimuli.checks import check_design, check_fit
from relgaze.stimuli.designs import items_by_condition, list_names
from relgaze.stimuli.findings import Finding, one_for_each_cause
from relgaze.stimuli.layout import Size, lay_out_prose
from relgaze.stimuli.previews import write_previews
from relgaze.stimuli.settings import TASKS, TaskSettings
from relgaze.stimuli.sheets import Sheet, read_sheet, sheet_path
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.worked_tasks import WORKED_TASKS
from relgaze.workflows.config import CONFIG_NAME, Config, load_config
from relgaze.workflows.session.assignment import counted_assignments
from relgaze.workflows.session.equipment_checks import (
    Probe,
    probe_disk,
    probe_tracker,
    probing_display,
)

PREVIEWS = Path("results", "previews")


@dataclass(frozen=True)
class StudyCheck:
    """What `check_study` measured and found.

    Attributes:
        size_px: the screen for which the sheets were laid out.
        sheets: for each task whose sheet was read, its `path`, `rows` and `previews`. With
            conditions, lists or groups, `balance` has each list's `items` and `participants`.
        display, tracker: empty if not tested.
    """

    size_px: Size
    sheets: dict[str, dict[str, Any]]
    display: dict[str, Any]
    tracker: dict[str, Any]
    disk: dict[str, Any]
    findings: list[Finding]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_fault]


def check_study(
    study: Path | str,
    *,
    task: str | None = None,
    tracker: str | None = None,
    headless: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> StudyCheck:
    """Check the sheets and the equipment, and write previews. One fault hides no other.

    Args:
        task: check this one's sheet alone.
        tracker: in place of the one in config.yaml. With neither, none is contacted.
        headless: open no window.
    """
    study = Path(study)
    config = load_config(study)
    if (tracker := tracker or config.tracker.name) is not None:
        find_tracker(tracker)
    if task is not None and task not in config.tasks.names:
        raise unknown_choice("task", task, config.tasks.names)
    tasks = [task] if task else _tasks_in_use(study, config.tasks)

    clock = Clock()
    with probing_display(config, clock, headless) as (window, display):
        size_px = config.screen.size_px or window.size_px
        gaze = probe_tracker(tracker or config.tracker.name, config, window, clock)
    disk = probe_disk(study, gaze.facts.get("rate_hz"))

    findings: list[Finding] = []
    style: PageStyle | None = config.page.in_study(study)
    try:
        findings += _check_texts(study, config, tasks, size_px)
    except InputError as error:
        style = None
        findings.append(Finding("font", str(error)))
    sheets = {}
    for done, name in enumerate(tasks):
        on_progress(done, len(tasks))
        with config.decoding():
            sheet = _check_sheet(study, name, config.tasks, size_px, style)
        findings += sheet.findings
        if sheet.facts:
            sheets[name] = sheet.facts
    findings += [*display.findings, *gaze.findings, *disk.findings]
    return StudyCheck(size_px, sheets, display.facts, gaze.facts, disk.facts, findings)


def _tasks_in_use(study: Path, settings: TaskSettings) -> list[str]:
    """A lab that runs one task may delete the others' sheets. One that it names must exist."""
    shipped = {task: TaskSettings().of(task) for task in TASKS} | WORKED_TASKS
    tasks = [
        task
        for task in settings.names
        if sheet_path(study, task, settings).exists()
        or task not in shipped
        or settings.of(task).sheet != shipped[task].sheet
    ]
    if not tasks:
        raise InputError(
            f"{study.absolute()} has no stimulus sheets. Name a study with --study, make one with "
            f"`relgaze init DIR`, or name a sheet as tasks.question.sheet in {CONFIG_NAME}."
        )
    return tasks


def _check_texts(study: Path, config: Config, tasks: list[str], size_px: Size) -> Iterator[Finding]:
    """Lay out each text of config.yaml, or raise if the font cannot be loaded."""
    texts: dict[str, str] = {}
    for task in tasks:
        own, place = config.tasks.of(task), f"tasks.{task}"
        texts |= {f"{place}.instructions": own.instructions, f"{place}.request": own.request}
        texts |= {f"{place}.blocks.{name}": text for name, text in own.blocks.items()}
        texts |= {f"{place}.groups.{name}": text for name, text in own.groups.items()}
    texts |= {f"texts.{name}": text for name, text in config.texts}
    style = config.page.in_study(study)
    for name, text in texts.items():
        # Two more lines, for the request to press Enter.
        for obstacle in lay_out_prose(f"{text}\n\n.", size_px, style).obstacles:
            yield Finding(obstacle.kind, f"In {name}: {obstacle.message}", study / CONFIG_NAME)


def _check_sheet(
    study: Path, task: str, settings: TaskSettings, size_px: Size, style: PageStyle | None
) -> Probe:
    try:
        sheet = read_sheet(study, task, settings)
    except InputError as error:
        return Probe(findings=[Finding("sheet", str(error))])
    findings = check_design(sheet, task, settings)
    n_previews = 0
    if style:
        findings += check_fit(sheet, settings, size_px, style)
        folder = study / PREVIEWS / task
        try:
            n_previews = write_previews(sheet, task, settings, size_px, style, folder)
        except (InputError, OSError) as error:
            findings.append(Finding("disk", f"The previews of {task} were not written. {error}"))
    n_rows = len(sheet.titles) + sum(len(item.rows) for item in sheet.items)
    facts: dict[str, Any] = {"path": str(sheet.path), "rows": n_rows, "previews": n_previews}
    try:
        facts |= _balance(study, sheet, task, list(settings.of(task).groups))
    except InputError as error:
        findings.append(Finding("disk", f"The participants of {task} were not counted. {error}"))
    return Probe(facts, one_for_each_cause(findings))


def _balance(study: Path, sheet: Sheet, task: str, groups: list[str]) -> dict[str, Any]:
    """Count each list's items by condition, and its participants by group, if there are any."""
    lists = items_by_condition(sheet.items)
    if not (groups or list_names(sheet.items) or any(lists[""])):
        return {}
    sessions = Store(study).sessions() if (study / DATABASE).exists() else []
    given = Counter((x.list or "", x.group or "") for x in counted_assignments(sessions, task))
    balance = [
        {
            "list": name or None,
            "items": items,
            "participants": {group: given[name, group] for group in groups or [""]},
        }
        for name, items in lists.items()
    ]
    return {"balance": balance}

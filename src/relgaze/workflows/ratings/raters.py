"""Enrolling the form's raters, each with the lists that the lab's titles task would give them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from relgaze.data.files import DATABASE
from relgaze.data.store import Store
from relgaze.data.store.ratings import FormScreen, Rater, rater_name
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import Progress, no_progress
from relgaze.stimuli.lists import faultless_sheet, plan_from_sheet
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.sheets import Sheet
from relgaze.workflows.ratings.collected import some_of

_ANONYMOUS_AT_FIRST = 5


@dataclass(frozen=True)
class Enrolled:
    """A rater, who has answered `done` of their `total` screens."""

    rater: Rater
    done: int
    total: int
    is_new: bool


def enrol(
    study: Path,
    settings: TaskSettings,
    names: Sequence[str] = (),
    n_anonymous: int = 0,
    *,
    replan: bool = False,
    progress: Progress = no_progress,
) -> list[Enrolled]:
    """Add those raters that the study lacks, and return all of its raters.

    A study that would have none gets a few anonymous ones. Only new lists need the sheet.

    Args:
        n_anonymous: so many are named rater-001 and onward, the existing ones included.
        replan: make new lists for those who have answered none.
    """
    form = Store(study).form if (study / DATABASE).exists() else None
    earlier = {rater: form.screens(rater) for rater in form.raters()} if form else {}
    if not (earlier or names or n_anonymous):
        n_anonymous = _ANONYMOUS_AT_FIRST
    anonymous = [f"rater-{number:03}" for number in range(1, n_anonymous + 1)]
    known = {rater.name.casefold() for rater in earlier}
    new = [name for name in map(rater_name, [*names, *anonymous]) if name.casefold() not in known]
    unbegun = {rater.name: rater for rater, screens in earlier.items() if not n_answered(screens)}

    if form is None or new or (replan and unbegun):
        sheet = faultless_sheet(study, "titles", settings)
        planned = [*new, *(unbegun if replan else ())]
        with progress("Making lists") as on_progress:
            for done, name in enumerate(planned, start=1):
                screens = _planned_screens(sheet, settings, name)
                # Only now, so that a sheet with too few titles leaves no store behind.
                form = form or Store(study, create=True).form
                if name in unbegun:
                    form.replan(unbegun[name], screens, settings.titles.choices)
                else:
                    form.add_rater(name, screens, settings.titles.choices)
                on_progress(done, len(planned))
    assert form is not None
    everyone = {rater: form.screens(rater) for rater in form.raters()}
    _warn_of_outdated_lists(study, settings, everyone)
    return [
        Enrolled(rater, n_answered(screens), len(screens), rater not in earlier)
        for rater, screens in everyone.items()
    ]


def enrolled(study: Path) -> list[Enrolled]:
    """Return the study's raters, and change nothing."""
    form = Store(study).form if (study / DATABASE).exists() else None
    everyone = {rater: form.screens(rater) for rater in form.raters()} if form else {}
    if not everyone:
        raise InputError(
            f"{study.absolute()} has no raters. Name a study with --study, or make their links "
            "with 'relgaze ratings serve'."
        )
    return [
        Enrolled(rater, n_answered(screens), len(screens), is_new=False)
        for rater, screens in everyone.items()
    ]


def _planned_screens(sheet: Sheet, settings: TaskSettings, name: str) -> list[list[str]]:
    """Without the practice, which is for the tracker and the keys."""
    trials = plan_from_sheet(sheet, "titles", settings, name)
    return [[line.text for line in trial.lines] for trial in trials if not trial.practice]


def n_answered(screens: Sequence[FormScreen]) -> int:
    return sum(screen.picks is not None for screen in screens)


def _warn_of_outdated_lists(
    study: Path, settings: TaskSettings, everyone: dict[Rater, list[FormScreen]]
) -> None:
    try:
        pool = {title.line.text for title in faultless_sheet(study, "titles", settings).titles}
    except InputError as error:
        warnings.warn(f"{error} Raters keep the lists they have.", InputWarning, stacklevel=3)
        return
    task = settings.titles
    outdated = [
        rater.name
        for rater, screens in everyone.items()
        if any(
            task.trials not in (None, len(screens))
            or (len(screen.titles), screen.n_choices) != (task.per_screen, task.choices)
            or not pool.issuperset(screen.titles)
            for screen in screens
            if screen.picks is None
        )
    ]
    if outdated:
        warnings.warn(
            f"The sheet or tasks.titles has changed since the lists of {len(outdated):,} rater(s) "
            f"were made: {some_of(outdated)}. They keep those lists. --replan makes new ones for "
            "whoever has not begun.",
            InputWarning,
            stacklevel=3,
        )

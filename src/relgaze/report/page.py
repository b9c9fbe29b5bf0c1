"""The report: one HTML file, which needs no other file and no network."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from matplotlib.figure import Figure

from relgaze.analysis.exclusions import PARTICIPANT_RULES
from relgaze.analysis.exclusions.verdicts import FEWEST_FOR_DRIFT
from relgaze.data.files import make_folder, replacing
from relgaze.data.held_files import patiently
from relgaze.errors import InputWarning
from relgaze.models.evaluation.headings import OVER_ITEMS, OVER_SENTENCES
from relgaze.models.named import MODELS
from relgaze.report.colours import class_styles
from relgaze.report.conditions import FIGURE, TABLES, conditions_figure, task_conditions
from relgaze.report.contents import Contents
from relgaze.report.figures import FIGURE_FORMATS, embedded
from relgaze.report.html import script, write_page
from relgaze.report.methods import Gap, as_text
from relgaze.report.model_figures import FEWEST_IN_A_BIN, FIGURES, model_figures, scores_of
from relgaze.report.scanpaths import EDGES, draw_scanpath, text_area
from relgaze.report.sessions import summarize_sessions
from relgaze.report.trial_data import FIXATION_COLUMNS, WORD_COLUMNS, shown_trials, trial_data
from relgaze.report.trials import Row, TrialView, records
from relgaze.report.verdicts import limits_in_words, task_verdicts

# For a browser that runs no script. Each takes about 10 kB.
_MOST_DRAWN = 6
_FIGURES_FOLDER = "figures"


def write_report(contents: Contents, path: Path, figure_format: str | None = None) -> list[Path]:
    """Replace `path` atomically with the page.

    Returns:
        The figures' files, in figures/ beside the page, if a format is given for them.
    """
    figures = [model_figures(models, contents.scale) for models in contents.models]
    stems = list(_stems([models.task for models in contents.models], figures))
    conditions = list(task_conditions(contents.conditions, contents.trials))
    figures += [{FIGURE: each} if each else {} for each in map(conditions_figure, conditions)]
    stems += _stems([own.task for own in conditions], figures[len(stems) :])
    charts = [
        {name: embedded(figure, own_stems[name]) for name, figure in own.items()}
        for own, own_stems in zip(figures, stems, strict=True)
    ]
    of_conditions = [own.get(FIGURE) for own in charts[len(contents.models) :]]
    trials = shown_trials(contents)
    data = trial_data(contents, trials)
    styles = class_styles(_classes(data), contents.scale)
    colours = {name: f"k{at}" for at, name in enumerate(styles)}
    numbers = {(row["participant"], row["trial"]): at for at, row in enumerate(trials, start=1)}
    unusual = records(contents.unusual)
    flagged = [row for row in unusual if row["flagged"]]
    write_page(
        path,
        "index.html",
        contents=contents,
        sessions=records(summarize_sessions(contents.trials)),
        verdicts=list(task_verdicts(contents)),
        fewest_for_drift=FEWEST_FOR_DRIFT,
        rules=PARTICIPANT_RULES,
        limits=limits_in_words(contents.rules, "participant"),
        ranked=unusual,
        flagged=flagged,
        trials=trials,
        numbers=numbers,
        data=data,
        data_json=htmlsafe_json_dumps(
            data | {"colours": list(colours.items())}, separators=(",", ":"), ensure_ascii=False
        ),
        drawn=list(_drawn(contents, [*flagged, *trials[:_MOST_DRAWN]])),
        colours=colours,
        class_styles=styles,
        charts=charts,
        by_condition=list(zip(conditions, of_conditions, strict=True)),
        condition_tables=TABLES,
        scores_of=scores_of,
        score_tables=(OVER_SENTENCES, OVER_ITEMS),
        fewest_in_a_bin=FEWEST_IN_A_BIN,
        descriptions={name: model.description for name, model in MODELS.items()},
        gaps=[part for part in contents.methods if isinstance(part, Gap)],
        as_text=as_text,
        script=script("saving.js", "report.js"),
    )
    saved = {
        path.parent / _FIGURES_FOLDER / f"{chart.stem}.{figure_format}": chart.files[figure_format]
        for own in charts
        for chart in own.values()
        if figure_format
    }
    for file, content in saved.items():
        make_folder(file.parent)
        with replacing(file) as draft:
            draft.write_bytes(content)
    return list(saved)


def remove_old_figures(page: Path, current: Collection[Path]) -> None:
    """Delete the figures of earlier reports, which would pass for this one's. Other files stay."""
    ours = rf"(\d+-[\w-]*-)?({'|'.join([*FIGURES, FIGURE])})\.({'|'.join(FIGURE_FORMATS)})"
    for file in (page.parent / _FIGURES_FOLDER).glob("*"):
        if file not in current and re.fullmatch(ours, file.name):
            try:
                patiently(file.unlink, missing_ok=True)
            except OSError as error:
                message = (
                    f"{file} is of an earlier report, and cannot be removed: {error.strerror}."
                )
                warnings.warn(message, InputWarning, stacklevel=2)


def _stems(
    tasks: Sequence[str], figures: Sequence[Mapping[str, Figure]]
) -> Iterator[dict[str, str]]:
    """Yield each task's file names by figure. Tasks are numbered, as names may reduce to one."""
    for number, (given, own) in enumerate(zip(tasks, figures, strict=True), start=1):
        task = re.sub(r"\W+", "-", given)[:40].strip("-")
        yield {name: f"{number}-{task}-{name}" if len(tasks) > 1 else name for name in own}


def _classes(data: Mapping[str, Any]) -> set[str]:
    """Return every class that labels a sentence or that a model predicts."""
    labels = {judged[1] for trial in data["trials"] for judged in trial["judged"]} - {None}
    return labels.union(data["classes"])


def _drawn(contents: Contents, trials: Sequence[Row]) -> Iterator[TrialView]:
    words = contents.words.reindex(columns=WORD_COLUMNS)
    fixations = contents.fixations.reindex(columns=FIXATION_COLUMNS)
    distinct = {(row["participant"], row["trial"]): row for row in trials}
    for (participant, trial), row in list(distinct.items())[:_MOST_DRAWN]:
        boxes, gaze = (
            table[(table["participant"] == participant) & (table["trial"] == trial)]
            for table in (words, fixations)
        )
        boxes = boxes.dropna(subset=EDGES)
        yield TrialView(row, draw_scanpath(gaze, text_area(boxes)), records(boxes))

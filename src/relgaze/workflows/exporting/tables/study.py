"""From a study to a folder of tables, with one session in memory at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd
import yaml

from relgaze import __version__
from relgaze.data.bids.dataset import new_dataset
from relgaze.data.codebook import Entry
from relgaze.data.store import Store
from relgaze.data.store.copies import note_copy
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, unknown_choice, warn
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing import Analysis, analyzed
from relgaze.workflows.config import load_config
from relgaze.workflows.exporting.tables.codebook import (
    USERS_OWN,
    Survey,
    codebook_table,
    schema_of,
    typed,
)
from relgaze.workflows.exporting.tables.columns import CONTEXT, OF_DESIGN, TABLES
from relgaze.workflows.exporting.tables.formats import FORMATS, csv_files
from relgaze.workflows.exporting.tables.tidying import participants_table, session_tables
from relgaze.workflows.relevance.held_out import study_predictions

MODELS_SCRIPT = "mixed_models.R"
# R reads neither Parquet nor xlsx without further packages.
_FOR_R = ("trials", "words", "regions", "sentences")
_MODELLED = {
    *(column.name for column in CONTEXT),
    *("word", "sentence", "label", "word_length", "word_in_sentence"),
    *(column.name for column in OF_DESIGN),
    *("region", "word_count", "fixations_on_words", "zipf_frequency", "fixated", "skipped"),
    *("total_time_ms", "first_fixation_ms", "first_pass_ms", "go_past_ms", "regressed_out"),
}


@dataclass(frozen=True)
class TablesExport:
    """What was written: each table's number of rows, and the names of all files."""

    rows: dict[str, int]
    files: list[str]


def export_tables(
    study: Path,
    out: Path,
    *,
    format: str = "csv",
    predictions: bool | None = None,
    using: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> TablesExport:
    """Bring the study's analysis up to date, and write its tables to the folder `out`.

    Args:
        predictions: whether to export them. By default, if any were made for the study before.
        using: the model file for trials that cannot be predicted out of fold.
    """
    if format not in FORMATS:
        raise unknown_choice("--format", format, list(FORMATS))
    if using and predictions is False:
        raise InputError("--using names a model for the predictions. Leave out --no-predictions.")
    if out.resolve().is_relative_to(Store(study).files.folder.resolve()):
        raise InputError(f"--out {out} is among the study's own data. Name a folder outside it.")
    with new_dataset(out) as root, analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
        if predictions is None:
            predictions = bool(using) or _has_predictions(analysis)
        predicted = _predictions(study, analysis, using, n_jobs, progress) if predictions else None
        # A file's columns and their types must be known before its first row is written.
        survey = Survey()
        for name, rows, imported in _pieces(analysis, predicted, progress, "Listing columns"):
            survey.add(name, rows, imported)
        names = [name for name in TABLES if name != "predictions" or predicted is not None]
        columns = {name: survey.columns(name) for name in names}
        pieces = _pieces(analysis, predicted, progress, "Exporting tables")
        counts = _write(root, format, columns, pieces)
        _write_companions(root, analysis)
        written = sorted(path.name for path in root.iterdir())
    note_copy(study, "tables export", out, (x.session.participant for x in analysis.sessions))
    for caution in _cautions(analysis):
        warn(caution)
    _warn_of_excluded_by_hand(study, analysis)
    return TablesExport(counts, written)


def _warn_of_excluded_by_hand(study: Path, analysis: Analysis) -> None:
    """Someone who withdrew may only have been excluded, and the tables are often published."""
    by_hand = load_config(study).exclusions.by_hand
    held = dict.fromkeys(each.session.participant for each in analysis.sessions)
    if people := [f"{name} ({by_hand[name]})" for name in held if name in by_hand]:
        warn(
            f"The tables hold the rows of those excluded by hand: {', '.join(people)}. If someone "
            "withdrew, use 'relgaze study remove', and export again."
        )


def _has_predictions(analysis: Analysis) -> bool:
    folder = analysis.folder
    return (folder / "predictions.csv").exists() or any(folder.glob(".cache/predictions/*.parquet"))


def _predictions(
    study: Path, analysis: Analysis, using: str | None, n_jobs: int | None, progress: Progress
) -> pd.DataFrame | None:
    """Never those of results/predictions.csv, which may be out of date, or of training trials."""
    found = study_predictions(study, analysis, using=using, n_jobs=n_jobs, progress=progress)
    for task in found.tasks:
        for caution in task.cautions:
            warn(f"Predictions for the task {task.task}: {caution}")
    return found.table if len(found.table) else None


def _pieces(
    analysis: Analysis, predictions: pd.DataFrame | None, progress: Progress, task: str
) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    """A table's name, some of its rows, and whether they are of an imported session."""
    yield "participants", participants_table(analysis.participants), False
    counted_ids = analysis.counted_ids
    with progress(task) as on_progress:
        for done, result in enumerate(analysis.sessions):
            on_progress(done, len(analysis.sessions))
            tables = session_tables(result, result.session.id in counted_ids, predictions)
            for name, rows in tables.items():
                yield name, rows, result.session.source == "imported"


def _write(
    root: Path,
    format: str,
    columns: Mapping[str, Sequence[Entry]],
    pieces: Iterator[tuple[str, pd.DataFrame, bool]],
) -> dict[str, int]:
    codebook = codebook_table(columns)
    schemas = {name: schema_of(each) for name, each in columns.items()}
    for_r = {
        f"{name}_for_r": schema_of(
            [each for each in own if each.name in _MODELLED or USERS_OWN in each.meaning]
        )
        for name, own in columns.items()
        if name in _FOR_R and format != "csv"
    }
    in_csv = {"codebook": codebook.schema} | for_r
    in_book = {"codebook": codebook.schema} if format == "xlsx" else {}
    counts = dict.fromkeys(columns, 0)
    with ExitStack() as stack:
        append_csv = stack.enter_context(csv_files(root, in_csv))
        append = stack.enter_context(FORMATS[format](root, in_book | schemas))
        append_csv("codebook", codebook)
        if in_book:
            append("codebook", codebook)
        for name, rows, _ in pieces:
            table = typed(rows, schemas[name])
            append(name, table)
            counts[name] += len(table)
            if (stem := f"{name}_for_r") in for_r:
                append_csv(stem, table.select(for_r[stem].names))
    return counts


def _write_companions(root: Path, analysis: Analysis) -> None:
    package = files(__package__)
    for script in (MODELS_SCRIPT, "read_table.R"):
        (root / script).write_bytes(package.joinpath(script).read_bytes())
    readme = package.joinpath("README.txt").read_text(encoding="utf-8")
    notes = "".join(f"\n{caution}\n" for caution in _cautions(analysis, with_causes=False))
    readme = readme.format(version=__version__, cautions=notes)
    (root / "README.txt").write_text(readme, encoding="utf-8")
    settings = yaml.safe_dump(analysis.record["settings"], allow_unicode=True)
    (root / "settings.yaml").write_text(settings, encoding="utf-8")


def _cautions(analysis: Analysis, with_causes: bool = True) -> Iterator[str]:
    """A failure's cause may name a folder, so it stays out of what is shared."""
    sources = Counter(result.session.source for result in analysis.sessions)
    if pilots := [f"{sources[name]:,} {name}" for name in PILOT_SOURCES if name in sources]:
        yield f"These sessions are not real gaze, as the column source says: {', '.join(pilots)}."
    for result in analysis.sessions:
        if result.failure:
            cause = f" {result.failure}" if with_causes else ""
            yield f"{result.session.title} could not be analysed, and has only trials.{cause}"

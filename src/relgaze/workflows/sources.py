"""From the SOURCE that a user names to the sequences that models read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES
from relgaze.data.files import DATABASE, text_name
from relgaze.data.pascal import fetch_pascal, read_pascal
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.jobs import Progress, no_progress
from relgaze.models.base import class_counts

PUBLIC_TABLE = "pascal"


@dataclass(frozen=True, eq=False)
class Source:
    """Sequences and where they came from. `name` has no folders in it, so it may be published.

    `sha256` is of a table's file, or of a study's sequences. With `whole_trials`, a sequence is all
    the gaze on a screen, and not that on one sentence.
    """

    name: str
    path: Path
    sha256: str
    batch: SequenceBatch
    whole_trials: bool = False

    @property
    def inputs(self) -> dict[str, Path]:
        """The files that no result may overwrite, by what a message calls them."""
        if self.path.is_dir():
            return {"study store": self.path / DATABASE, "settings": self.path / "config.yaml"}
        return {"source": self.path}


def load_source(
    source: str | Path,
    *,
    task: str | None = None,
    to_learn: bool = True,
    whole_trials: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Source:
    """Read a PASCAL table, or a study folder, whose results are first brought up to date.

    The word `pascal` means the public table, unless it names a file or a study.

    Args:
        task: which of a study's, if it holds several.
        to_learn: leave out the sessions and excluded trials that no model may learn from.
        whole_trials: make each of a study's trials one sequence, whatever its labels.
    """
    with progress("Reading"):
        path = locate_source(source, task)
        if not path.is_dir():
            return _load_table(path, text_name(Path(source)))
    return _load_study(path, task, to_learn, whole_trials, n_jobs, scheduler, progress)


def locate_source(source: str | Path, task: str | None = None) -> Path:
    """The study's folder or the table's file. The public table is fetched if need be."""
    path = Path(source)
    is_public = source == PUBLIC_TABLE and not (path.is_file() or (path / DATABASE).exists())
    if path.is_dir() and not is_public:
        if not (path / DATABASE).exists():
            raise InputError(
                f"{path} is a folder, but no study: it has no {DATABASE}. Make it one with "
                f"'relgaze import', name a PASCAL challenge table, or write {PUBLIC_TABLE!r} for "
                "the public one."
            )
        return path
    if task is not None:
        raise InputError(
            f"--task picks a task of a study folder, and {path} is none. Leave it out."
        )
    if is_public:
        return fetch_pascal()
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Save the table to a file, and name that.")
    return path


def _load_study(
    study: Path,
    task: str | None,
    to_learn: bool,
    whole_trials: bool,
    n_jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> Source:
    # A table needs none of these, and they are slow to import.
    from relgaze.data.store import Store
    from relgaze.workflows.analyzing import analyzed
    from relgaze.workflows.study_sequences import choose_sessions, study_batch

    # A mistaken task should not wait for the analysis.
    chosen = {each.id for each in choose_sessions(study, Store(study).sessions(), task, to_learn)}
    with analyzed(study, n_jobs=n_jobs, scheduler=scheduler, progress=progress) as analysis:
        results = [result for result in analysis.sessions if result.session.id in chosen]
        batch, has_whole_trials = study_batch(study, results, whole_trials, to_learn=to_learn)
    return Source(text_name(study.resolve()), study, batch_digest(batch), batch, has_whole_trials)


def batch_digest(batch: SequenceBatch) -> str:
    """The `sha256` of a study's sequences."""
    digest = hashlib.sha256(batch.index.to_csv(lineterminator="\n").encode())
    digest.update(batch.values.astype("<f8").tobytes())
    return digest.hexdigest()


def _load_table(path: Path, name: str) -> Source:
    batch = SequenceBatch.from_table(read_pascal(path), VISIT_FEATURE_NAMES + POSITION_NAMES)
    return Source(name, path, hashlib.sha256(path.read_bytes()).hexdigest(), batch)


def require_classes(source: Source) -> None:
    """Refuse a source from which there is nothing to learn."""
    classes = list(class_counts(source.batch))
    if not classes:
        raise InputError(
            f"{source.path} has no labels, so nothing can be trained or evaluated on it. "
            "Give labelled data, or apply a trained model with 'relgaze predict'."
        )
    if len(classes) == 1:
        raise InputError(
            f"Every label in {source.path} is {classes[0]!r}. Give data with at least two classes."
        )

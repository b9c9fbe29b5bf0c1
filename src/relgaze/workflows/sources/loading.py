"""From the SOURCE that a user names to the sequences that models read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES
from relgaze.data.files import DATABASE, text_name
from relgaze.data.pascal import fetch_pascal, read_pascal
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.errors import InputError, warn
from relgaze.jobs import Progress, no_progress
from relgaze.models.base import class_counts
from relgaze.workflows.sources.labelling import Labelling

if TYPE_CHECKING:
    from relgaze.workflows.analyzing import Analysis

PUBLIC_TABLE = "pascal"


@dataclass(frozen=True, eq=False)
class Source:
    """Sequences and where they came from. `name` has no folders in it, so it may be published.

    Attributes:
        sha256: of a table's file, or of a study's sequences.
        whole_trials: a sequence is all the gaze on a screen, and not that on one sentence.
        unread: the sentences of the batch's trials that were not looked at, with the columns of
            its index. A PASCAL table does not hold them.
        has_sentence_labels: the study labels its sentences, even if the batch has whole trials.
        parts: the sources that it joins, if there are several.
    """

    name: str
    path: Path
    sha256: str
    batch: SequenceBatch
    whole_trials: bool = False
    unread: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=INDEX_COLUMNS))
    has_sentence_labels: bool = False
    parts: tuple["Source", ...] = ()

    @property
    def inputs(self) -> dict[str, Path]:
        """The files that no result may overwrite, by what a message calls them."""
        return inputs_of([part.path for part in self.parts or [self]])


def as_source(gaze: Source | SequenceBatch) -> Source:
    """Return a source as it is, and make one of a batch, such as `sequence_batch` gives."""
    if isinstance(gaze, Source):
        return gaze
    return Source("the batch", Path("the batch"), batch_digest(gaze), gaze, gaze.whole_trials)


def inputs_of(sources: Sequence[str | Path]) -> dict[str, Path]:
    """Return the files of sources that no result may overwrite, by what a message calls them."""
    inputs: dict[str, Path] = {}
    for path in map(Path, sources):
        own = {"study store": path / DATABASE, "settings": path / "config.yaml"}
        whose = f" of {path}" if len(sources) > 1 else ""
        inputs |= {k + whose: v for k, v in (own if path.is_dir() else {"source": path}).items()}
    return inputs


def load_source(
    source: str | Path,
    *,
    task: str | None = None,
    to_learn: bool = True,
    whole_trials: bool = False,
    group: str | None = None,
    features: Sequence[str] = (),
    labels: str | None = None,
    threshold: str | float | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Source:
    """Read a PASCAL table, or a study folder, whose results are first brought up to date.

    The word `pascal` means the public table, unless it names a file or a study.

    Args:
        source: a study's folder, a PASCAL table, or the word `pascal`.
        task: which of a study's, if it holds several.
        to_learn: leave out the sessions and excluded trials that no model may learn from.
        whole_trials: make each of a study's trials one sequence, whatever its labels.
        group: the column of the trials whose values are held out whole, in place of the item.
        features: the numeric columns of a study's words table that models may read.
        labels: "sheet" or "reader", to take only their labels where a study records both.
        threshold: this grade and those above it become R, and the others I.
        n_jobs: the cores to use. By default, all.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        progress: is told of long work, as the commands' progress bar is.

    Example:
        >>> source = load_source("my-study")
        >>> source.name, len(set(source.batch.trial_numbers))
        ('my-study', 14)
    """
    labelling = Labelling(labels, threshold)
    with progress("Reading"):
        path = locate_source(source, task)
        if not path.is_dir():
            return _load_table(path, text_name(Path(source)), group, features, labelling)
    # A table needs none of these, and they are slow to import.
    from relgaze.data.store import Store
    from relgaze.workflows.analyzing import analyzed
    from relgaze.workflows.analyzing.selection import check_task

    # A mistaken task should not wait for the analysis.
    check_task(path, Store(path).sessions(), task)
    with analyzed(path, n_jobs=n_jobs, scheduler=scheduler, progress=progress) as analysis:
        return source_of(
            analysis,
            path,
            task=task,
            to_learn=to_learn,
            whole_trials=whole_trials,
            group=group,
            features=features,
            labels=labels,
            threshold=threshold,
        )


def source_of(
    analysis: "Analysis",
    path: str | Path,
    *,
    task: str | None = None,
    to_learn: bool = True,
    whole_trials: bool = False,
    group: str | None = None,
    features: Sequence[str] = (),
    labels: str | None = None,
    threshold: str | float | None = None,
) -> Source:
    """Gather the sequences of an analysis. `path` names it in messages. See `load_source`."""
    from relgaze.workflows.analyzing.selection import choose_sessions, failures
    from relgaze.workflows.sources.study_batch import study_batch

    path = Path(path)
    sessions = [result.session for result in analysis.sessions]
    chosen = {each.id for each in choose_sessions(path, sessions, task, to_learn)}
    results = [result for result in analysis.sessions if result.session.id in chosen]
    try:
        found = study_batch(
            path,
            results,
            whole_trials,
            to_learn=to_learn,
            group=group,
            features=features,
            labelling=Labelling(labels, threshold),
        )
    except InputError:
        # They may be the cause.
        for message in failures(results):
            warn(message)
        raise
    for message in found.left_out:
        warn(message)
    return Source(text_name(path.resolve()), path, batch_digest(found.batch), *found[:-1])


def load_sources(
    sources: Sequence[str | Path],
    *,
    task: str | None = None,
    group: str | None = None,
    **options: Any,
) -> Source:
    """Read one source or several as `load_source` does, and join them.

    With several, `task`, `labels` and `threshold` apply to the studies, and a table's trials are
    grouped by their items.
    """
    if len(sources) == 1:
        return load_source(sources[0], task=task, group=group, **options)
    is_study = [locate_source(each).is_dir() for each in sources]
    for_table: dict[str, Any] = options | {"labels": None, "threshold": None}
    return join_sources(
        [
            load_source(each, task=task, group=group, **options)
            if study or not any(is_study)
            else load_source(each, **for_table)
            for each, study in zip(sources, is_study, strict=True)
        ]
    )


def join_sources(parts: Sequence[Source]) -> Source:
    """Make one source of several. Each participant's name gets its source's as a prefix.

    Items keep their names where two sources show the same text under them, so that a fold holds
    them out together. Other items get the prefix too.
    """
    for first, second in combinations(parts, 2):
        if first.sha256 == second.sha256:
            raise InputError(f"{first.path} and {second.path} hold the same gaze. Name it once.")
        if first.whole_trials != second.whole_trials:
            whole, other = (first, second) if first.whole_trials else (second, first)
            raise InputError(
                f"{whole.path} labels whole screens and {other.path} sentences, so no model suits "
                "both. Give sources that are labelled alike."
            )
    if len({frozenset(class_counts(part.batch)) for part in parts} - {frozenset()}) > 1:
        each = "; ".join(f"{part.name} has {', '.join(class_counts(part.batch))}" for part in parts)
        warn(
            f"The sources have different labels: {each}. A model takes a class that a source lacks "
            "never to occur in such gaze. Label them alike if the classes mean the same."
        )
    names = [part.name for part in parts]
    if len(set(names)) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, start=1)]
    shared = _shared_items(parts)

    def renamed(index: pd.DataFrame, name: str) -> pd.DataFrame:
        def prefixed(values: pd.Series) -> pd.Series:
            return values.map(lambda value: f"{name}:{value}", na_action="ignore").astype(object)

        items = index["item"].where(index["item"].isin(shared), prefixed(index["item"]))
        return index.assign(
            participant=prefixed(index["participant"]),
            # A table may not know whose a trial is.
            trial=index["trial"].where(index["participant"].notna(), prefixed(index["trial"])),
            item=items,
        )

    named = list(zip(parts, names, strict=True))
    batches = [replace(each.batch, index=renamed(each.batch.index, name)) for each, name in named]
    unread = [renamed(each.unread, name) for each, name in named if len(each.unread)]
    return Source(
        " + ".join(names),
        Path(" + ".join(str(part.path) for part in parts)),
        hashlib.sha256("".join(part.sha256 for part in parts).encode()).hexdigest(),
        SequenceBatch.concat(batches),
        parts[0].whole_trials,
        pd.concat(unread or [parts[0].unread], ignore_index=True),
        any(part.has_sentence_labels for part in parts),
        tuple(parts),
    )


def _shared_items(parts: Sequence[Source]) -> set[str]:
    """Find the items that several sources have, unless their texts show them to differ."""
    texts = [
        part.batch.index.reindex(columns=["item", "text"]).groupby("item")["text"].agg(_known)
        for part in parts
    ]
    return {
        item
        for first, second in combinations(texts, 2)
        for item in first.index.intersection(second.index)
        if first[item] & second[item] or not (first[item] or second[item])
    }


def _known(texts: pd.Series) -> frozenset[str]:
    return frozenset(texts.dropna())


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


def batch_digest(batch: SequenceBatch) -> str:
    """The `sha256` of a study's sequences."""
    digest = hashlib.sha256(batch.index.to_csv(lineterminator="\n").encode())
    digest.update(batch.values.astype("<f8").tobytes())
    digest.update(batch.measures.to_numpy("<f8").tobytes())
    return digest.hexdigest()


def _load_table(
    path: Path, name: str, group: str | None, features: Sequence[str], labelling: Labelling
) -> Source:
    batch = SequenceBatch.from_table(read_pascal(path), VISIT_FEATURE_NAMES + POSITION_NAMES)
    if features:
        raise InputError(
            f"{path} is a PASCAL table, and has no words table with a column {features[0]!r}. "
            "Give a study, or use a model that was trained without --feature."
        )
    if group not in (None, "item", "participant"):
        raise InputError(
            f"{path} is a PASCAL table, whose trials have no column {group!r}. With --group, name "
            "item or participant."
        )
    if group is not None:
        batch = replace(batch, index=batch.index.assign(group=batch.index[group]))
    labelling.require_sources(path)
    batch = replace(batch, index=labelling.cut(path, [batch.index])[0])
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

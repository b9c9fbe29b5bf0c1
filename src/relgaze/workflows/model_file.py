"""The model file: a trained model and its provenance, as JSON. See docs/reference/model-file.md."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, ValidationError

from relgaze import __version__
from relgaze.data.cards import card
from relgaze.data.features import OWN_PREFIX
from relgaze.data.files import replacing
from relgaze.data.limits import MAX_MODEL_BYTES, check_file
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.data.store.copies import note_copy
from relgaze.data.wording import counted, listed
from relgaze.errors import InputError
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.base import RelevanceModel, StoredFields, in_display_order
from relgaze.models.consensus import Pool
from relgaze.models.gaze_profile import GazeProfile
from relgaze.models.named import MODELS
from relgaze.models.partial import PartialTrialModel
from relgaze.models.wrappers import ByLines, restore

FORMAT_VERSION = 2

_REMEDY = "Restore it from a copy, or make a model file with 'relgaze train'."


class TrainingData(StoredFields):
    """What a model was trained on. The counts are of labelled sentences, and their trials.

    `trial_digests` let a prediction recognise those trials in any file. `quota` is the one that
    their labels evidently follow, and `credit` names the authors of public data. `unread_counts`
    are of the labelled sentences that were not looked at, which the other counts leave out.
    """

    source: str
    credit: str | None = None
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    trials: PositiveInt
    sentences: PositiveInt
    class_counts: dict[str, PositiveInt]
    unread_counts: dict[str, PositiveInt] = Field(default_factory=dict)
    quota: dict[str, PositiveInt] | None = None
    trial_digests: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    """What a model file holds.

    Attributes:
        partial: judges trials that are still under way. A model of whole trials has none.
        gaze_profile: of `training_data`.
        adapted_from: what the model was first trained on, if `training_data` only adapted it.
        other_data: what its models for other kinds of trial learnt from, if it has several.
        features: the columns of the words table that it reads.
        pool: pools an item's readers. Without one, the default does.
        learnt_from: the participants of each source that it has just been trained on. The file does
            not hold them, but saving it leaves a note in each study.
    """

    name: str
    model: RelevanceModel
    training_data: TrainingData
    training_summary: dict[str, Any]
    partial: PartialTrialModel | None = None
    gaze_profile: GazeProfile = field(default_factory=dict)
    adapted_from: TrainingData | None = None
    other_data: Sequence[TrainingData] = ()
    features: Sequence[str] = ()
    pool: Pool | None = None
    learnt_from: Mapping[Path, Sequence[str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<TrainedModel {self.name}: {'; '.join(self._facts().values())}>"

    def _repr_html_(self) -> str:
        return card(f"Model {self.name}: {MODELS[self.name].description}", self._facts())

    def _facts(self) -> dict[str, str]:
        learnt = (f"{data.source} ({counted(data.trials, 'trial')})" for data in self.origins)
        return {"classes": ", ".join(self.classes), "learnt from": listed(learnt)}

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to the model file `path`, as `save_model` does."""
        save_model(self, path)

    @property
    def classes(self) -> list[str]:
        """The labels that it predicts, in the order of a predictions table's columns."""
        return in_display_order(self.model.classes_.tolist())

    @property
    def origins(self) -> list[TrainingData]:
        """All that it has learnt from, the earliest first."""
        return [data for data in (self.adapted_from, self.training_data, *self.other_data) if data]


class _ModelFile(StoredFields):
    format_version: PositiveInt
    relgaze_version: str
    model: str
    features: list[str]
    word_columns: list[str] = Field(default_factory=list)
    classes: list[str]
    training_data: TrainingData
    adapted_from: TrainingData | None = None
    other_data: list[TrainingData] = Field(default_factory=list)
    training_summary: dict[str, Any]
    gaze_profile: GazeProfile = Field(default_factory=dict)
    partial: dict[str, Any] | None = None
    consensus: dict[str, Any] | None = None
    parameters: dict[str, Any]


def save_model(trained: TrainedModel, path: str | PathLike[str]) -> None:
    """Write a model file, in ASCII with one line for each key, so that its head can be read.

    Args:
        trained: as from `train`, `adapt` or `load_model`.
        path: the file, which is replaced atomically.

    Example:
        >>> save_model(relgaze.Study("my-study").train("dwell"), "dwell.json")
    """
    contents = _ModelFile(
        format_version=FORMAT_VERSION,
        relgaze_version=__version__,
        model=trained.name,
        features=list(trained.model.feature_names),
        word_columns=list(trained.features),
        classes=trained.model.classes_.tolist(),
        training_data=trained.training_data,
        adapted_from=trained.adapted_from,
        other_data=list(trained.other_data),
        training_summary=trained.training_summary,
        gaze_profile=trained.gaze_profile,
        partial=trained.partial.to_dict() if trained.partial else None,
        consensus=trained.pool.to_dict() if trained.pool else None,
        parameters=trained.model.to_dict(),
    )
    lines = [
        f'  "{key}": {json.dumps(value, allow_nan=False)}'
        for key, value in contents.model_dump().items()
    ]
    with replacing(Path(path)) as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")
    for study, participants in trained.learnt_from.items():
        note_copy(study, "model", Path(path), participants)


def load_model(path: str | PathLike[str]) -> TrainedModel:
    """Read a model file. Damage, or a newer format, raises `InputError`.

    Args:
        path: a file that `relgaze train` or `TrainedModel.save` wrote, in any release.

    Example:
        >>> relgaze.Study("my-study").train("dwell").save("dwell.json")
        >>> load_model("dwell.json")
        <TrainedModel dwell: I, R, C; my-study (14 trials)>
    """
    path = Path(path)
    document = _read_json(path)
    if not isinstance(document, dict) or "format_version" not in document:
        raise InputError(f"{path} is not a relgaze model: it has no format_version. {_REMEDY}")
    version = document["format_version"]
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and relgaze {__version__} reads up to version "
            f"{FORMAT_VERSION}. Upgrade relgaze to use it."
        )
    try:
        contents = _ModelFile.model_validate(document)
    except ValidationError as error:
        raise _damaged(path, _first_fault(error)) from error
    model = _model_in(contents, path)
    partial = None
    if contents.partial is not None:
        with _reading(path, "partial"):
            partial = PartialTrialModel.from_dict(contents.partial)
        if contents.classes != partial.classes_.tolist():
            raise _damaged(path, "its classes are not those of its model of partial trials")
    with _reading(path, "consensus"):
        pool = Pool.from_dict(contents.consensus, contents.classes)
    return TrainedModel(
        contents.model,
        model,
        contents.training_data,
        contents.training_summary,
        partial,
        contents.gaze_profile,
        contents.adapted_from,
        contents.other_data,
        contents.word_columns,
        pool,
    )


@contextmanager
def _reading(path: Path, key: str) -> Iterator[None]:
    """Report a fault in what the file holds under `key`."""
    try:
        with np.errstate(over="raise"):
            yield
    except (FloatingPointError, OverflowError) as error:
        fault = f"in {key}, a number is so large or so small that predictions overflow"
        raise _damaged(path, fault) from error
    except ValidationError as error:
        raise _damaged(path, _first_fault(error, key)) from error
    except InputError as error:
        raise _damaged(path, f"in {key}, {error}") from error


def _model_in(contents: _ModelFile, path: Path) -> RelevanceModel:
    if contents.model not in MODELS:
        raise InputError(
            f"{path} holds the model {contents.model!r}, which relgaze {__version__} does not "
            f"know. Upgrade relgaze, or train one of: {', '.join(MODELS)}."
        )
    with _reading(path, "parameters"):
        kind: Any = AdaptedModel if contents.adapted_from else MODELS[contents.model].model_class
        model = restore(kind, contents.parameters)
    if getattr(model, "base_name", contents.model) != contents.model:
        raise _damaged(path, "its model is not the one in its parameters")
    if contents.classes != model.classes_.tolist():
        raise _damaged(path, "its classes are not those of its parameters")
    if set(contents.classes) != set(contents.training_data.class_counts):
        raise _damaged(path, "its classes are not those of its training data")
    if contents.features != list(model.feature_names):
        raise _damaged(path, "its features are not those that its model reads")
    with _reading(path, "parameters"):
        # Some faults show only in use, and a live session must not be the first to meet them.
        _try_out(model, contents.features, contents.word_columns)
    if contents.format_version == 1:
        return cast(RelevanceModel, ByLines(model, contents.training_data.class_counts))
    return model


def _try_out(model: RelevanceModel, features: list[str], columns: list[str]) -> None:
    own = pd.DataFrame({OWN_PREFIX + name: [1.0] for name in columns})
    batch = replace(_one_visit(features), measures=own)
    if not np.isfinite(model.predict_proba(batch)).all():
        raise OverflowError


def _one_visit(features: list[str]) -> SequenceBatch:
    visit = dict.fromkeys(INDEX_COLUMNS) | dict.fromkeys(("sentence", "line", *features), 1)
    return SequenceBatch.from_table(pd.DataFrame([visit]), features)


def _read_json(path: Path) -> Any:
    try:
        check_file(path, MAX_MODEL_BYTES)
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read the model file {path}: {error.strerror}. "
            "Name a file that 'relgaze train' wrote."
        ) from error
    try:
        # Given bytes, json tells UTF-8 from UTF-16, and skips a byte-order mark.
        return json.loads(
            raw, parse_float=_finite, parse_constant=_finite, object_pairs_hook=_without_repeats
        )
    except json.JSONDecodeError as error:
        fault = f"it stops being JSON at line {error.lineno}, column {error.colno}"
        raise _damaged(path, fault if raw.strip() else "it is empty") from error
    except UnicodeDecodeError as error:
        raise _damaged(path, "it is not text in UTF-8 or UTF-16") from error
    except RecursionError as error:
        raise _damaged(path, "its brackets are nested too deeply") from error
    except InputError as error:
        raise _damaged(path, str(error)) from error
    except ValueError as error:
        raise _damaged(path, "it holds a number of thousands of digits") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise InputError(f"it holds {text[:20]}, which is not a finite number")
    return number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"it gives {key!r} twice")
        mapping[key] = value
    return mapping


def _first_fault(error: ValidationError, *within: str) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, (*within, *fault["loc"])))
    # pydantic's own words for this fault name a Python class.
    cause = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
    return f"at {place}, {cause[0].lower()}{cause[1:]}"


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path} is damaged or is not a model file: {fault.rstrip('.')}. {_REMEDY}")

"""The model that comes with relgaze. See docs/methods/models.md."""

from os import PathLike
from pathlib import Path

from relgaze.errors import InputError
from relgaze.models.named import MODELS
from relgaze.workflows.model_file import TrainedModel, load_model

BUILTIN = "builtin"
"""The word that names it where a model file is expected."""

BUILTIN_PATH = Path(__file__).with_name("model.json")

ModelOrPath = TrainedModel | str | PathLike[str]


def load_builtin() -> TrainedModel:
    """Load the default model, as fitted to three public corpora for each kind of trial.

    Example:
        >>> load_builtin().classes
        ['I', 'R', 'C']
    """
    return load_model(BUILTIN_PATH)


def as_trained(model: ModelOrPath) -> TrainedModel:
    """Return a trained model as it is, or load the one that a path or the word `builtin` names."""
    if isinstance(model, TrainedModel):
        return model
    if not isinstance(model, str | PathLike):
        raise InputError(f"model must be a trained model or its file, not {type(model).__name__}.")
    if model in MODELS and not Path(model).exists():
        raise InputError(
            f"{model!r} is a kind of model, and no file. Train it first, and give what that makes."
        )
    return load_model(model_path(model))


def model_path(name: str | PathLike[str]) -> Path:
    """The file that a user names. As text, the word `builtin` means the built-in model."""
    return BUILTIN_PATH if name == BUILTIN else Path(name)

"""The model that comes with relgaze. See docs/built-in.md, which says how it is made."""

from pathlib import Path

from relgaze.workflows.model_file import TrainedModel, load_model

BUILTIN = "builtin"
"""The word that names it where a model file is expected."""

BUILTIN_PATH = Path(__file__).with_name("model.json")


def load_builtin() -> TrainedModel:
    """Load the default model, as fitted to three public corpora for each kind of trial."""
    return load_model(BUILTIN_PATH)


def model_path(name: str | Path) -> Path:
    """The file that a user names. As text, the word `builtin` means the built-in model."""
    return BUILTIN_PATH if name == BUILTIN else Path(name)

"""Tell from a reader's eye movements which sentences were relevant to them.

`Study` opens a study's folder, `read` analyses recordings in memory, `plot` draws a trial, and
`kit` records in a lab's own script. Each is imported when it is first used, so that importing
relgaze takes no time.

Example:
    >>> study = relgaze.Study("my-study")
    >>> sorted(set(study.predict()["predicted"]))
    ['C', 'I', 'R']
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relgaze import kit, plot
    from relgaze.errors import InputError, InputWarning
    from relgaze.study.corpus import Corpus
    from relgaze.study.reading import read
    from relgaze.study.study import Study
    from relgaze.study.trial import Trial
    from relgaze.workflows.model_file import load_model

__version__ = version("relgaze")
__all__ = [
    "Corpus",
    "InputError",
    "InputWarning",
    "Study",
    "Trial",
    "kit",
    "load_model",
    "plot",
    "read",
]

_MODULES = {
    "Corpus": "study.corpus",
    "InputError": "errors",
    "InputWarning": "errors",
    "Study": "study.study",
    "Trial": "study.trial",
    "load_model": "workflows.model_file",
    "read": "study.reading",
}


def __getattr__(name: str) -> Any:
    if name in ("kit", "plot"):
        return import_module(f"relgaze.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'relgaze' has no attribute {name!r}")
    return getattr(import_module(f"relgaze.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

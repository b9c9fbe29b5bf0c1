"""Each sentence's probabilities as gaze arrives. See docs/guides/live.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relgaze.workflows.live.json_lines import JsonLines
from relgaze.workflows.live.own_process import InOwnProcess
from relgaze.workflows.live.updates import SentenceEstimate, Update

if TYPE_CHECKING:
    from relgaze.workflows.live.partial_estimates import estimate_course
    from relgaze.workflows.live.relevance import LiveRelevance

__all__ = [
    "InOwnProcess",
    "JsonLines",
    "LiveRelevance",
    "SentenceEstimate",
    "Update",
    "estimate_course",
]

# Models are slow to import, and the processes that only receive updates need none.
_WITH_MODELS = {"LiveRelevance": "relevance", "estimate_course": "partial_estimates"}


def __getattr__(name: str) -> Any:
    if name not in _WITH_MODELS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_WITH_MODELS[name]}"), name)

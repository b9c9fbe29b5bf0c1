"""Each sentence's probabilities as gaze arrives. See docs/guides/live.md."""

from relgaze.workflows.live.json_lines import JsonLines
from relgaze.workflows.live.own_process import InOwnProcess
from relgaze.workflows.live.partial_estimates import estimate_course
from relgaze.workflows.live.relevance import LiveRelevance
from relgaze.workflows.live.updates import SentenceEstimate, Update

__all__ = [
    "InOwnProcess",
    "JsonLines",
    "LiveRelevance",
    "SentenceEstimate",
    "Update",
    "estimate_course",
]

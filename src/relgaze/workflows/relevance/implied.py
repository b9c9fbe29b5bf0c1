"""Whether relevance means anything in a task, so that the report and the review page show it."""

from collections.abc import Sequence

from relgaze.workflows.analyzing.results import SessionResult, study_rows

_SEARCHES = {"question", "titles", "search"}
_SIGNS = {"trials": ["label", "prompt"], "sentences": ["label"]}


def implies_relevance(results: Sequence[SessionResult]) -> bool:
    """Tell whether one task's sessions have labels or prompts, or are of a preset task.

    A model calls some sentence the correct answer even where no question was asked.
    """
    if any(each.session.task in _SEARCHES for each in results):
        return True
    for name, columns in _SIGNS.items():
        cells = study_rows(results, name).reindex(columns=columns).astype("string")
        if any(cells[column].str.strip().fillna("").ne("").any() for column in columns):
            return True
    return False

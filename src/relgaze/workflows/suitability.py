"""Why a trained model may not suit the gaze that it is given, in words for a warning."""

from collections.abc import Iterator, Sequence

import numpy as np

from relgaze.data.wording import first_few
from relgaze.models.base import class_counts, in_display_order
from relgaze.models.gaze_profile import STATISTICS, Departure, departures
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.provenance import count_trained_on
from relgaze.workflows.sources import Source

WHOLE_TRIALS = "whole_trials"
"""The key of `training_summary` that marks a model of whole screens."""

_ADAPT = "'relgaze train SOURCE --adapt MODEL', where MODEL is its file or the word builtin"
_MOST_NAMED = 12
# No reader's fixations are this many times longer or shorter than another's.
_IMPOSSIBLE_RATIO = 8


def judges_whole_trials(trained: TrainedModel) -> bool:
    """Whether it learnt from whole screens, and so must be given whole screens."""
    return trained.training_summary.get(WHOLE_TRIALS) is True


def doubts(source: Source, trained: TrainedModel, classes: Sequence[str]) -> Iterator[str]:
    """A message for each reason to distrust the model's predictions of `classes` for a source."""
    if source.whole_trials != judges_whole_trials(trained):
        yield other_unit(source, trained)
    elif message := _other_classes(source, classes):
        yield message
    if found := departures(trained.gaze_profile, source.batch):
        yield _unlike_gaze(source, found)
    seen, n_trials = count_trained_on(source.batch, trained.origins)
    if seen:
        yield (
            f"The model was trained on {seen:,} of the {n_trials:,} trials in {source.path}, "
            "so those are not held-out predictions, and their accuracy flatters it. "
            "For held-out predictions, use 'relgaze evaluate --out'."
        )


def other_unit(source: Source, trained: TrainedModel) -> str:
    """The message for a model of sentences that is given whole trials, or the reverse."""
    units = ("sentences", "whole trials")
    message = (
        f"The model was trained on {units[not source.whole_trials]}, but {source.path} gives it "
        f"{units[source.whole_trials]}"
    )
    if not source.whole_trials:
        return f"{message}. Train one on data that are labelled alike."
    no_answer = ", and C least of all" if "C" in trained.model.classes_ else ""
    return (
        f"{message}, of which its classes say nothing{no_answer}. "
        "Train one on data that are labelled alike, with 'relgaze train SOURCE --model screen'."
    )


def _other_classes(source: Source, classes: Sequence[str]) -> str | None:
    labels = list(class_counts(source.batch))
    if unknown := [label for label in labels if label not in classes]:
        return (
            f"{source.path} has labels that the model cannot predict: {_listed(unknown)}. Its "
            f"classes are {_listed(in_display_order(classes))}. Train one on data labelled alike."
        )
    if labels and "C" not in labels and {"C", "R"} <= set(classes):
        return (
            f"The model looks for a correct answer, C, and nothing in {source.path} is labelled "
            "so. If the task has none, as with titles, read C as R, and p_R + p_C as the chance of "
            f"relevance. For a model without C, run {_ADAPT}."
        )
    return None


def _unlike_gaze(source: Source, found: Sequence[Departure]) -> str:
    differences = []
    for statistic, unit in STATISTICS.items():
        for is_above in (False, True):
            alike = [
                each
                for each in found
                if each.statistic == statistic and (each.median > each.usual) == is_above
            ]
            if alike:
                medians = [each.median for each in alike]
                span = " to ".join(dict.fromkeys(map(_number, (min(medians), max(medians)))))
                usual = _number(alike[0].usual)
                differences.append(f"{span} {unit}, against {usual} ({_whose(alike)})")
    wrong_unit = any(
        each.statistic == "fixation_ms"
        and not 1 / _IMPOSSIBLE_RATIO < each.median / each.usual < _IMPOSSIBLE_RATIO
        for each in found
    )
    remedy = (
        "Check that times are in milliseconds."
        if wrong_unit
        else f"If the recordings are sound, adapt the model to labelled sessions with {_ADAPT}."
    )
    return (
        f"Gaze in {source.path} is unlike what the model was trained on, so its probabilities may "
        f"be wrong: {'; '.join(differences)}. {remedy}"
    )


def _whose(found: Sequence[Departure]) -> str:
    names = ["unknown" if each.participant is None else each.participant for each in found]
    return f"participant{'s' * (len(names) > 1)} {_listed(names)}"


def _listed(names: Sequence[str]) -> str:
    return first_few(names, _MOST_NAMED)


def _number(value: float) -> str:
    """To three figures, without an exponent."""
    return np.format_float_positional(round(value, 4), 3, fractional=False, trim="-")

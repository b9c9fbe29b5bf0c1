"""Why a trained model may not suit the gaze that it is given, in words for a warning."""

from collections.abc import Iterator, Sequence

import numpy as np

from relgaze.data.wording import counted, first_few
from relgaze.models.base import class_counts, in_display_order
from relgaze.models.features.trial_kinds import kinds_of
from relgaze.models.gaze_profile import STATISTICS, Departure, departures
from relgaze.models.wrappers import ByKind
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.relevance.provenance import count_trained_on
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


def suits_unit(source: Source, trained: TrainedModel) -> bool:
    """Whether the model judges what the source's labels belong to: sentences, or whole screens."""
    if _has_kinds(trained):
        return source.whole_trials == source.batch.whole_trials
    if judges_whole_trials(trained):
        return source.whole_trials and not hides_sentences(source)
    return not source.whole_trials


def hides_sentences(source: Source) -> bool:
    """Whether its sentences bear the labels, though it was made into whole trials."""
    is_labelled = source.batch.index["label"].notna().any()
    return source.batch.whole_trials and source.has_sentence_labels and not is_labelled


def doubts(source: Source, trained: TrainedModel, classes: Sequence[str]) -> Iterator[str]:
    """A message for each reason to distrust the model's predictions of `classes` for a source."""
    batch, kinds, has_kinds = source.batch, kinds_of(source.batch), _has_kinds(trained)

    def trials_of(kind: str) -> int:
        return len(np.unique(batch.trial_numbers[kinds == kind]))

    if not suits_unit(source, trained):
        yield other_unit(source, trained)
    elif message := _other_classes(source, classes, not has_kinds or trials_of("list") > 0):
        yield message
    if trials_of("noisy") and not getattr(trained.model, "takes_noisy_gaze", False):
        yield (
            f"The model reads fixations on words, and in {counted(trials_of('noisy'), 'trial')} of "
            f"{source.path} the gaze is too noisy for those. Use the built-in model, or train the "
            "default one."
        )
    if has_kinds and trials_of("passage") and not trained.adapted_from:
        yield (
            f"The built-in model has not learnt from precise gaze on passages, so it judges "
            f"{counted(trials_of('passage'), 'trial')} of {source.path} by time and length alone. "
            "If you have labels, check it with 'relgaze evaluate SOURCE --using builtin'."
        )
    is_profiled = kinds == "list" if has_kinds and not trained.adapted_from else kinds != "noisy"
    if is_profiled.any() and (found := departures(trained.gaze_profile, batch.take(is_profiled))):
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
    if hides_sentences(source):
        return (
            f"The model judges whole screens, and {source.path} labels the sentences or paragraphs "
            "on them. It gives one row for each trial, with no sentence and no label. To judge "
            "each of them, use the built-in model, or train one on this study."
        )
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


def _has_kinds(trained: TrainedModel) -> bool:
    return isinstance(getattr(trained.model, "base", trained.model), ByKind)


def _other_classes(source: Source, classes: Sequence[str], seeks_answer: bool) -> str | None:
    labels = list(class_counts(source.batch))
    if unknown := [label for label in labels if label not in classes]:
        return (
            f"{source.path} has labels that the model cannot predict: {_listed(unknown)}. Its "
            f"classes are {_listed(in_display_order(classes))}. Train one on data labelled alike."
        )
    has_answer = "C" in {*labels, *source.unread["label"].dropna()}  # even if nobody looked at it
    if seeks_answer and labels and not has_answer and {"C", "R"} <= set(classes):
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

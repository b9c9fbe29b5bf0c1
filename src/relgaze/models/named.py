"""The models that `train`, `evaluate` and model files know by name."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from relgaze.errors import unknown_choice

if TYPE_CHECKING:
    from relgaze.data.sequences import SequenceBatch
    from relgaze.models.base import RelevanceModel


class NamedModel(NamedTuple):
    """Where a model's class is, as `module:Class`, and what the model is in one line."""

    location: str
    description: str

    @property
    def model_class(self) -> type[RelevanceModel]:
        """Import the model's class, and return it."""
        return resolve_name(self.location)


def _ours(location: str, description: str) -> NamedModel:
    return NamedModel(f"relgaze.models.{location}", description)


# fmt: off
MODELS = {
    "majority": _ours("baselines:Majority", "the class frequencies, whatever the gaze"),
    "layout": _ours("baselines:LayoutBaseline",
                    "the lengths of a screen's sentences, to expose leaks"),
    "no-gaze": _ours("dwell:NoGaze", "a sentence's length and place, without gaze"),
    "text": _ours("dwell:TextBaseline",
                  "how much of the prompt a sentence repeats, without gaze"),
    "dwell": _ours("dwell:Dwell", "the time on a sentence for its length, beside its trial's"),
    "general": _ours("dwell:General", "dwell, ending and length, which any gaze gives"),
    "lda": _ours("baselines:LinearDiscriminant", "linear discriminant of the averaged features"),
    "hmm": _ours("hmm.relevance:JointHMM",
                 "an HMM of the visits for each class, by maximum likelihood"),
    "dhmm": _ours("hmm.relevance:DiscriminativeHMM",
                  "an HMM of the visits for each class, by discriminative EM"),
    "hmm-posterior": _ours("hmm.posterior:JointPosterior",
                           "an HMM for each class, averaged over the joint posterior"),
    "dhmm-posterior": _ours("hmm.posterior:DiscriminativePosterior",
                            "an HMM for each class, averaged over the discriminative posterior"),
    "global": _ours("hmm.trial:GlobalHMM", "one model of a trial's visits and moves"),
    "logistic": _ours("summaries.logistic:Logistic", "logistic regression on sentence summaries"),
    "trees": _ours("summaries.boosting:BoostedTrees", "boosted trees on sentence summaries"),
    "gp": _ours("kernels:GaussianProcess", "a Gaussian process on sentence summaries"),
    "svm": _ours("kernels:LargeMargin", "a large-margin kernel classifier on sentence summaries"),
    "crf": _ours("crf:LinearCRF", "a conditional random field over a screen's sentences"),
    "kernel-crf": _ours("crf:KernelCRF", "a conditional random field with kernel potentials"),
    "competition": _ours("summaries.competition:Competition",
                         "a screen's sentences compete for each class in turn"),
    "screen": _ours("summaries.logistic:ScreenModel",
                    "a model of screens that are labelled as a whole"),
    "ensemble": _ours("ensemble:Ensemble", "general, and the best others as far as they help"),
}
# fmt: on

DEFAULT_MODEL = "ensemble"

BASELINES = ("dwell", "no-gaze", "text")
"""What a model must beat, for its gaze to have added anything."""

COMPARED = ("majority", "layout", "lda", "hmm", "dhmm", DEFAULT_MODEL)
"""What `evaluate` scores unless told otherwise."""

REPORTED = ("majority", "lda", "dhmm", DEFAULT_MODEL)
"""What a report compares unless told otherwise."""


def model_class(name: str) -> type[RelevanceModel]:
    """Return the class of a named model, whose instances are fitted on batches of sequences.

    Args:
        name: a key of `MODELS`, such as `"dhmm"`. Any other raises `InputError`.

    Example:
        >>> from relgaze.models.named import model_class
        >>> from relgaze.workflows.sources import load_source
        >>> batch = load_source("my-study").batch
        >>> model_class("lda")().fit(batch).classes_.tolist()
        ['C', 'I', 'R']
    """
    if name not in MODELS:
        raise unknown_choice("model", name, MODELS)
    return MODELS[name].model_class


def baselines_for(batch: SequenceBatch) -> tuple[str, ...]:
    """Name the BASELINES that a batch allows: `text` needs prompts, and sentences with text."""
    from relgaze.models.features.prompts import has_prompt

    return tuple(name for name in BASELINES if name != "text" or has_prompt(batch).any())


def with_equal_classes(model: type[RelevanceModel]) -> type[RelevanceModel]:
    """Return a class like `model` whose probabilities are those for equally common classes."""
    from relgaze.models.wrappers import BalancedInTraining

    unlabelled = getattr(model, "takes_unlabelled", False)
    return type(
        model.__name__, (BalancedInTraining,), {"kind": model, "takes_unlabelled": unlabelled}
    )


@cache
def without_end_cues(model: type[RelevanceModel]) -> type[RelevanceModel]:
    """Return a subclass that sees no cue which exists only because a trial has ended."""
    return type(model.__name__, (model,), {"end_cues": False})

"""The models that `train`, `evaluate` and model files know by name."""

from typing import NamedTuple

from relgaze.errors import unknown_choice
from relgaze.models.base import RelevanceModel
from relgaze.models.baselines import Layout, LinearDiscriminant, Majority
from relgaze.models.hmm.relevance import DiscriminativeHMM, JointHMM


class NamedModel(NamedTuple):
    """A model's class, and what it is in one line."""

    model_class: type[RelevanceModel]
    description: str


MODELS = {
    "majority": NamedModel(Majority, "the class frequencies, whatever the gaze"),
    "layout": NamedModel(Layout, "line number and sentence lengths, without gaze"),
    "lda": NamedModel(LinearDiscriminant, "linear discriminant of the averaged features"),
    "hmm": NamedModel(JointHMM, "an HMM of the visits for each class, by maximum likelihood"),
    "dhmm": NamedModel(
        DiscriminativeHMM, "an HMM of the visits for each class, by discriminative EM"
    ),
}


def model_class(name: str) -> type[RelevanceModel]:
    """The class of the model called `name`."""
    if name not in MODELS:
        raise unknown_choice("model", name, MODELS)
    return MODELS[name].model_class

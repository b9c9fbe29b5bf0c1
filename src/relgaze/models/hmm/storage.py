"""A fitted HMM as plain data that JSON can hold.

docs/reference/model-file.md describes the fields.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from relgaze.data.arrays import Floats
from relgaze.errors import InputError, unknown_choice
from relgaze.models.base import StoredFields, stored_array
from relgaze.models.families import FAMILIES, Term
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.structure import HMMParameters, Structure

LEAST_VARIANCE_FLOOR = 1e-6
"""A lower floor would be lost to rounding beside the square of a far mean."""


class _StoredEmission(StoredFields):
    term: Term
    means: list[list[list[float]]]


class StoredHMM(StoredFields):
    """Mean parameters exactly as they are used, so that a stored model predicts the same."""

    classes: list[str] | list[int] | list[float] | list[bool] = Field(min_length=1)
    families: list[str] = Field(min_length=1)
    n_states: int = Field(ge=1)
    end_state: bool
    variance_floor: float = Field(ge=LEAST_VARIANCE_FLOOR, le=1)
    class_probabilities: list[float]
    start_probabilities: list[list[float]]
    move_probabilities: list[list[list[float]]]
    emissions: list[_StoredEmission]

    @classmethod
    def of(
        cls,
        classes: NDArray[Any],
        families: Sequence[str],
        structure: Structure,
        parameters: Floats,
    ) -> "StoredHMM":
        named = structure.unflatten(parameters)
        return cls(
            classes=classes.tolist(),
            families=list(families),
            n_states=structure.topology.n_states,
            end_state=structure.topology.end_state,
            variance_floor=structure.variance_floor,
            class_probabilities=named.classes.tolist(),
            start_probabilities=named.starts.tolist(),
            move_probabilities=named.moves.tolist(),
            emissions=[
                _StoredEmission(term=term, means=means.tolist())
                for term, means in zip(structure.terms, named.emissions, strict=True)
            ],
        )

    def restore(self) -> tuple[Structure, Floats]:
        """Return the structure and its parameters, once they are shown to be a model."""
        if np.unique(self.classes).tolist() != self.classes:
            raise InputError("classes must be sorted and distinct")
        for family in self.families:
            if family not in FAMILIES:
                raise unknown_choice("family", family, FAMILIES)
        terms = [emission.term for emission in self.emissions]
        if any(term.feature >= len(self.families) for term in terms):
            raise InputError("an emission belongs to a feature that the model does not have")

        shape = (len(self.classes), self.n_states)
        outcomes = self.n_states + self.end_state
        named = HMMParameters(
            stored_array("class_probabilities", self.class_probabilities, shape[:1]),
            stored_array("start_probabilities", self.start_probabilities, shape),
            stored_array("move_probabilities", self.move_probabilities, (*shape, outcomes)),
            [stored_array("means", e.means, (*shape, e.term.size)) for e in self.emissions],
        )
        structure = Structure(Topology(*shape, self.end_state), terms, self.variance_floor)
        parameters, space = structure.flatten(named), structure.space
        if not (
            np.abs(parameters).max() < 1e30
            and space.is_valid(parameters).all()
            and np.allclose(space.project(parameters), parameters, rtol=1e-6, atol=0)
        ):
            raise InputError(
                "probabilities must sum to 1, and all parameters be above their floors"
            )
        return structure, parameters

"""An HMM structure on a set of sequences: its objectives for training, and its inferences."""

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.models.hmm.kernel import PackedSequences, Result
from relgaze.models.hmm.observations import Columns
from relgaze.models.hmm.structure import KernelLayout, Structure
from relgaze.models.parameters import Statistics
from relgaze.models.trainers.problem import ConjugatePrior, Criterion, Point


class HMMLikelihood:
    """Sequences packed once, to be passed over with many parameter vectors."""

    def __init__(
        self, structure: Structure, data: Columns, labels: Ints | None = None, n_threads: int = 1
    ) -> None:
        self.space = structure.space
        self.n_examples = len(data.lengths)
        if labels is None:
            labels = np.zeros(self.n_examples, np.int64)
        self._log_base = data.log_base
        self._layout = KernelLayout(structure, data)
        self._packed = PackedSequences(
            structure.topology, data.columns, data.n_squares, data.lengths, labels, n_threads
        )

    def log_joint(self, parameters: Floats) -> Floats:
        """Return log p(class, sequence), with shape (sequences, classes)."""
        return self._infer(parameters, "log_joint") + self._log_base[:, None]

    def state_posteriors(self, parameters: Floats, best_path: bool = False) -> Floats:
        """Return p(state | class, sequence), or 1 on the class's best path.

        The shape is (rows, classes, states).
        """
        return self._infer(parameters, "posteriors", best_path)

    def _infer(self, parameters: Floats, result: Result, best_path: bool = False) -> Floats:
        weights = self._layout.weights(*self.space.natural(parameters))
        return self._packed.run(weights, [result], best_path=best_path)[result]


class TrainingProblem(HMMLikelihood):
    """The `Problem` of fitting an HMM to labelled sequences."""

    def __init__(
        self,
        structure: Structure,
        data: Columns,
        labels: Ints,
        prior: ConjugatePrior,
        n_threads: int = 1,
    ) -> None:
        super().__init__(structure, data, labels, n_threads)
        self.passes = 0
        self._prior = prior
        self._total_log_base = float(data.log_base.sum())
        self._nothing = Statistics(
            np.zeros(len(self.space.owners)), np.zeros(self.space.n_distributions)
        )

    def evaluate(self, parameters: Floats, criterion: Criterion, curvature: bool = False) -> Point:
        self.passes += 1
        conditional = criterion != "joint"
        wanted: list[Result] = ["totals", "clamped"]
        if conditional:
            wanted.append("free")
        if curvature:
            wanted.append("curvature")
        natural, log_partition = self.space.natural(parameters)
        results = self._packed.run(
            self._layout.weights(natural, log_partition),
            wanted,
            all_classes=conditional,
            best_path=criterion == "best_path",
            scores=self._layout.scores(parameters) if curvature else (None, None),
        )

        log_joint, log_conditional = results["totals"].tolist()
        log_likelihood = log_conditional if conditional else log_joint + self._total_log_base
        clamped = self._prior.add_to(self._layout.statistics(results["clamped"]))
        free = self._layout.statistics(results["free"]) if conditional else self._nothing
        return Point(
            parameters,
            criterion,
            log_likelihood,
            log_likelihood + self._prior.log_density(natural, log_partition),
            clamped,
            free,
            # Rounding can leave a covariance of zero slightly negative.
            results["curvature"].clip(0)[self._layout.curvature_groups] if curvature else None,
        )

"""The named models `gp` and `svm`: one kernel machine, fitted under two losses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import StoredFields
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import folds_with_every_class, held_out, least_log_loss
from relgaze.models.exported.linear import Linear, StoredLinear
from relgaze.models.kernels.features import KernelFeatures
from relgaze.models.kernels.machine import KernelMachine, TrainingDraws
from relgaze.models.kernels.missing import MultivariateGaussian
from relgaze.models.kernels.objective import HINGE, LOG_LOSS, Examples, Loss, estimate
from relgaze.models.summaries.model import SummaryModel

# Length scales, as multiples of the default. The wider is nearly linear.
_WIDTHS = (1.0, 2.5)
# Times the width squared, these are prior variances that allow every kernel the same slopes.
_SLOPES = (0.3, 1.0, 3.0, 10.0, 30.0)
_UNTUNED_SLOPE = 3.0
# Comparing settings needs less precision than the final fit.
_TUNING_TOLERANCE = 1e-5


class _StoredClassifier(StoredFields):
    machine: dict[str, Any]
    calibration: StoredLinear


class _KernelClassifier(SummaryModel):
    """Probabilities are the softmax of `calibration_` of the scores of `machine_`."""

    loss: ClassVar[Loss]

    def _fit(self, x: Floats, labels: Ints, batch: SequenceBatch) -> dict[str, Any]:
        measure = MultivariateGaussian.fit(x, self.random_state)
        draws = TrainingDraws(x, labels, measure, self.random_state)
        features = KernelFeatures.fit(x, seed=self.random_state)
        if folds := folds_with_every_class(batch, self.random_state):
            features, variance, self.calibration_ = self._tune(features, draws, labels, folds)
        else:
            variance, self.calibration_ = _UNTUNED_SLOPE, self._uncalibrated()
        start = next(self._convex_path(draws.expected(features), labels, [variance]))
        linear, converged = estimate(draws.examples(features), self.loss, variance, start)
        self.machine_ = KernelMachine(features, measure, linear)
        return {
            "length_scale": features.length_scale,
            "prior_variance": variance,
            "incomplete_rows": int(np.isnan(x).any(axis=1).sum()),
            "converged": converged,
        }

    def _tune(
        self, default: KernelFeatures, draws: TrainingDraws, labels: Ints, folds: list[Fold]
    ) -> tuple[KernelFeatures, float, Linear]:
        """Choose the kernel, prior variance and calibration with the least held-out log loss."""
        settings, probabilities = [], []
        for width in _WIDTHS:
            features = replace(default, length_scale=default.length_scale * width)
            variances = [slope * width**2 for slope in _SLOPES]
            scores, tested = self._held_out(draws.expected(features), labels, folds, variances)
            for variance, of_setting in zip(variances, scores, strict=True):
                calibration = self._calibrate(of_setting, tested)
                settings.append((features, variance, calibration))
                probabilities.append(calibration.predict_proba(of_setting))
        return settings[least_log_loss(np.array(probabilities), tested)]

    def _held_out(
        self, expected: Floats, labels: Ints, folds: list[Fold], variances: Sequence[float]
    ) -> tuple[Floats, Ints]:
        def predict(fold: Fold) -> Iterator[Floats]:
            path = self._convex_path(expected[fold.train], labels[fold.train], variances)
            return (linear.scores(expected[fold.test]) for linear in path)

        return held_out(folds, labels, predict)

    def _convex_path(
        self, expected: Floats, labels: Ints, variances: Sequence[float]
    ) -> Iterator[Linear]:
        """Return an estimate for each variance, with log E exp f taken to first order, as E f."""
        n_classes = len(self.classes_)
        linear = Linear(np.zeros((n_classes, expected.shape[1])), np.zeros(n_classes))
        examples = [Examples(expected[None], labels)]
        for variance in variances:
            linear = estimate(examples, self.loss, variance, linear, _TUNING_TOLERANCE).linear
            yield linear

    def _calibrate(self, scores: Floats, labels: Ints) -> Linear:
        """Fit the map from held-out (rows, classes) scores to log probabilities."""
        return self._uncalibrated()

    def _uncalibrated(self) -> Linear:
        return Linear(np.eye(len(self.classes_)), np.zeros(len(self.classes_)))

    def _predict(self, x: Floats, batch: SequenceBatch) -> Floats:
        return self.calibration_.predict_proba(self.machine_.scores(x))

    def _store(self) -> dict[str, Any]:
        return {"machine": self.machine_.to_dict(), "calibration": self.calibration_.to_dict()}

    def _restore(self, stored: Mapping[str, Any], n_columns: int) -> None:
        valid, n_classes = _StoredClassifier.model_validate(stored), len(self.classes_)
        self.machine_ = KernelMachine.from_dict(valid.machine, n_columns, n_classes)
        self.calibration_ = Linear.from_stored(valid.calibration, n_classes, n_classes)


class GaussianProcess(_KernelClassifier):
    """The MAP estimate of a Gaussian process for each class, under the softmax likelihood."""

    loss = LOG_LOSS


class LargeMargin(_KernelClassifier):
    """The multiclass support vector machine, whose margin is the log odds against the best rival.

    Its scores become probabilities by a logistic regression on held-out items.
    """

    loss = HINGE

    def _calibrate(self, scores: Floats, labels: Ints) -> Linear:
        if len(np.unique(labels)) < len(self.classes_):  # A rare class was never held out.
            return self._uncalibrated()
        # Only differences between scores mean anything, so their common level must not count.
        centring = np.eye(len(self.classes_)) - 1 / len(self.classes_)
        fitted = Linear.from_estimator(LogisticRegression().fit(scores @ centring, labels))
        return Linear(fitted.weights @ centring, fitted.intercepts)

"""What an evaluation found, and its form in JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import pandas as pd

from relgaze.models.evaluation.cautions import Overlap
from relgaze.models.evaluation.scoring import Comparison, Estimate
from relgaze.models.evaluation.verdicts import Verdict


def _scores_to_dict(scores: Mapping[str, Estimate]) -> dict[str, Any]:
    return {
        **{name: estimate.value for name, estimate in scores.items()},
        "intervals": {name: estimate.interval for name, estimate in scores.items()},
    }


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model's held-out results.

    Attributes:
        scores: `accuracy`, `balanced_accuracy`, `log_loss`, `perplexity`, and those others of
            `Outcomes` that the classes allow.
        confusion: sentences by label (rows) and prediction, in the order of the classes.
        calibration_error, reliability: see `expected_calibration_error` and `reliability_curves`.
        predictions: the predictions table of every tested sentence, with its `fold` from 1.
        training: each fold's training summary.
    """

    scores: dict[str, Estimate]
    confusion: list[list[int]]
    calibration_error: float
    reliability: pd.DataFrame
    predictions: pd.DataFrame
    training: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """Return the evaluation without its predictions, in a form that JSON can hold."""
        return {
            **_scores_to_dict(self.scores),
            "confusion": self.confusion,
            "expected_calibration_error": self.calibration_error,
            "reliability": self.reliability.to_dict("records"),
            "training": self.training,
        }


@dataclass(frozen=True, eq=False)
class Consensus:
    """How well a model does when each item's readers are pooled.

    Attributes:
        table: the consensus table of every tested item.
        by_readers: the scores with at most so many readers of each item. The last has them all.
        fitted: for each fold, whether its pool was fitted, and not the default.
    """

    model: str
    table: pd.DataFrame
    by_readers: dict[int, dict[str, Estimate]]
    calibration_error: float
    fitted: list[bool]

    @property
    def scores(self) -> dict[str, Estimate]:
        """Return the scores with all readers."""
        return self.by_readers[max(self.by_readers)]

    def to_dict(self) -> dict[str, Any]:
        """Return the consensus without its table, in a form that JSON can hold."""
        return {
            "model": self.model,
            "items": int(self.table["item"].nunique()),
            "sentences": int(self.table["label"].notna().sum()),
            "mean_readers": float(self.table.groupby("item")["readers"].max().mean()),
            "fitted": self.fitted,
            **_scores_to_dict(self.scores),
            "expected_calibration_error": self.calibration_error,
            "by_readers": [
                {"readers": most, **_scores_to_dict(scores)}
                for most, scores in self.by_readers.items()
            ],
        }


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The results of `cross_validate`.

    Attributes:
        quota: the one that was applied on top of every model, if any.
        classes: the scored sentences of each class.
        held_out: the number of groups, by the name of each column that was held out.
        overlap: for those columns, "item" and "participant", what test sentences share with
            training.
        main: the model that the evaluation is chiefly about.
        baselines: those of `models` that the others are judged against.
        verdicts: for each other model, whether it beat them.
        chance: the ranking scores of a guess among all the sentences of each screen.
        saved: those of `models` that were trained elsewhere, and not in the folds.
        source, sha256: the name and the hash of the data, where a `Source` gave them.
        unit: what was scored: "sentence", or a whole "trial".
    """

    split: str
    n_folds: int
    seed: int | None
    quota: dict[str, int] | None
    classes: dict[str, int]
    held_out: dict[str, int]
    overlap: dict[str, Overlap]
    models: dict[str, ModelResult]
    comparisons: list[Comparison]
    main: str = ""
    baselines: list[str] = field(default_factory=list)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    chance: dict[str, float] = field(default_factory=dict)
    saved: list[str] = field(default_factory=list)
    consensus: Consensus | None = None
    source: str = ""
    sha256: str = ""
    unit: str = "sentence"

    def __repr__(self) -> str:
        return "\n".join([self._heading(), self._shown().to_string(), *self._verdict()])

    def _repr_html_(self) -> str:
        verdict = "".join(f"<p>{escape(each)}</p>" for each in self._verdict())
        return f"<div><b>{escape(self._heading())}</b>{self._shown().to_html()}{verdict}</div>"

    @property
    def scores(self) -> pd.DataFrame:
        """Return a row for each model and a column for each score. `models` has their intervals."""
        rows = {name: _scores_to_dict(each.scores) for name, each in self.models.items()}
        return pd.DataFrame(rows).drop("intervals").T.astype(float).rename_axis("model")

    def _heading(self) -> str:
        return f"{self.n_sentences:,} held-out {self.unit}s, with 95% intervals"

    def _verdict(self) -> list[str]:
        return [self.verdicts[self.main].sentence] if self.main in self.verdicts else []

    def _shown(self) -> pd.DataFrame:
        scores = {name: each.scores for name, each in self.models.items()}
        if self.consensus:
            scores[f"{self.consensus.model}, by consensus"] = self.consensus.scores
        cells = {
            model: {
                name: "{:.2f} ({:.2f} to {:.2f})".format(own[name].value, *own[name].interval)
                for name in ("accuracy", "balanced_accuracy", "perplexity", "auc")
                if name in own
            }
            for model, own in scores.items()
        }
        return pd.DataFrame(cells).T.fillna("")

    @property
    def n_sentences(self) -> int:
        """Return the number of sentences that were scored."""
        return sum(self.classes.values())

    def predictions(self, also: Sequence[str] = ()) -> pd.DataFrame:
        """Return the models' predictions, one after another, with a column `model`.

        A baseline's are there only if `also` names it.
        """
        names = [name for name in self.models if name in also or name not in self.baselines]
        tables = [self.models[name].predictions.assign(model=name) for name in names]
        return pd.concat(tables, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the evaluation without its predictions, in a form that JSON can hold."""
        return {
            "split": self.split,
            "folds": self.n_folds,
            "seed": self.seed,
            "quota": self.quota,
            "sentences": self.n_sentences,
            "classes": list(self.classes),
            "class_counts": self.classes,
            "held_out": self.held_out,
            "overlap": {column: asdict(counts) for column, counts in self.overlap.items()},
            "models": {name: result.to_dict() for name, result in self.models.items()},
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "main": self.main,
            "baselines": self.baselines,
            "verdicts": {name: asdict(verdict) for name, verdict in self.verdicts.items()},
            "chance": self.chance,
            "saved": self.saved,
            "consensus": self.consensus.to_dict() if self.consensus else None,
        }

"""From a study's evidence to a ranking, with each source's share in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.jobs import Progress, no_progress
from relgaze.models.retrieval.dirichlet import DirichletMixture
from relgaze.workflows.model_file import TrainedModel
from relgaze.workflows.recommend.evidence import Evidence
from relgaze.workflows.recommend.gaze import GazeJudge
from relgaze.workflows.recommend.held_out import N_FOLDS, HeldOut
from relgaze.workflows.recommend.sources import SOURCES, Query

FEWEST_PICKS = 30
"""Held-out picks to fit the mixture on. With fewer, the sources are taken as independent."""

# Each costs a fit of the ratings model, and the mixture has only a dozen parameters.
_MOST_STAND_INS = 3
_QUERY_WORDS = 8


@dataclass(frozen=True, eq=False)
class Ranking:
    """Titles for one participant, best first.

    Attributes:
        table: `rank, item, text, seen, picked, p_liked`, and for each source `p_NAME`, its own
            chance, and `from_NAME`, the log odds that it adds. Both are NaN where it is missing.
        prior: the chance with no source. Its log odds and the `from_` columns sum to `p_liked`'s.
        sources: the names of those that speak of any title.
        gaze_models: which judged the gaze: "study", "builtin" or "given".
        fitted_on: the held-out picks that the mixture learnt from, with `user`, `liked` and each
            source's chance. Empty if it was not fitted.
        query: the implicit query's strongest words.
        unhelpful: the sources without which those picks are predicted about as well.
    """

    participant: str
    table: pd.DataFrame
    prior: float
    sources: list[str]
    gaze_models: list[str]
    fitted_on: pd.DataFrame
    query: list[str]
    unhelpful: list[str] = field(default_factory=list)


def rank(
    evidence: Evidence,
    participant: str,
    candidates: pd.DataFrame | None = None,
    using: TrainedModel | None = None,
    progress: Progress = no_progress,
) -> Ranking:
    """Rank `candidates`, with `item` and `text`: by default the pool and all that anyone rated."""
    own = evidence.of(participant)
    if own["liked"].isna().all() and (own["sequence"] < 0).all():
        raise InputError(
            f"Nothing tells what {participant} likes: they have no gaze on a title in a complete "
            "trial, and no pick that may be used. Record a session, or leave out --ignore-picks."
        )
    candidates = _everything(evidence) if candidates is None else candidates
    judge, names = GazeJudge(evidence, using), ["gaze", *SOURCES]
    users = [participant, *_stand_ins(evidence, participant, judge)]
    with progress("Consulting the sources") as on_progress:
        held_out = HeldOut(evidence, judge, users, candidates["text"].dropna().tolist())
        seen = []
        for user in users:
            seen.append(held_out.seen(user))
            on_progress(len(seen), len(users))
        table = candidates[["item", "text"]].reset_index(drop=True)
        known = seen[0].set_index("item").reindex(table["item"]).reset_index(drop=True)
        is_new = known["user"].isna()
        chances = known[names].copy()
        if is_new.any():
            chances.loc[is_new] = held_out.unseen(participant, table[is_new])[names]

    taught = pd.concat(seen).dropna(subset="liked")[["user", "liked", *names]]
    if judge.was_trained_on(participant):
        taught = taught[taught["user"] != participant]
    if len(taught) < FEWEST_PICKS or taught["liked"].nunique() < 2:
        taught = taught.iloc[:0]
    mixture = None
    if len(taught):
        mixture = DirichletMixture().fit(as_sources(taught, names), taught["liked"].to_numpy())
    prior, added = _combined(mixture, chances, evidence.base_rate)
    table = pd.concat(
        [
            table.assign(seen=~is_new, picked=known["liked"]),
            expit(logit(prior) + added.sum(axis=1)).rename("p_liked"),
            added.add_prefix("from_"),
            chances.add_prefix("p_"),
        ],
        axis=1,
    ).sort_values("p_liked", ascending=False, kind="stable")
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    used = [name for name in names if chances[name].notna().any()]
    query = held_out.sources["query"]
    assert isinstance(query, Query)
    return Ranking(
        participant,
        table,
        prior,
        used,
        _gaze_models(own, judge, held_out, using),
        taught,
        query.words(held_out.feedback(participant), _QUERY_WORDS),
        [] if mixture is None else _unhelpful(mixture, taught, used),
    )


def as_sources(chances: pd.DataFrame, names: Sequence[str]) -> dict[str, Floats]:
    """Columns of chances in the form that the mixtures take."""
    columns = {name: chances[name].to_numpy(float) for name in names}
    return {name: np.column_stack([1 - liked, liked]) for name, liked in columns.items()}


def _everything(evidence: Evidence) -> pd.DataFrame:
    both = [table[["item", "text"]].astype(object) for table in (evidence.titles, evidence.history)]
    return pd.concat(both).drop_duplicates("item")


def _stand_ins(evidence: Evidence, participant: str, judge: GazeJudge) -> list[str]:
    """Others whose picks can teach the mixture: those with the most gaze, then the most picks."""
    picks = evidence.history.dropna(subset="liked")
    counts = (picks["sequence"] >= 0).groupby(picks["user"]).agg(["sum", "size"])
    if participant not in counts.index:
        counts = counts[counts["sum"] > 0]
    users = counts.sort_values(["sum", "size"], ascending=False, kind="stable").index
    usable = (user for user in users if user != participant and not judge.was_trained_on(user))
    return [user for _, user in zip(range(_MOST_STAND_INS), usable, strict=False)]


def _combined(
    mixture: DirichletMixture | None, chances: pd.DataFrame, base_rate: float
) -> tuple[float, pd.DataFrame]:
    """The prior, and the log odds that each source adds to it."""
    if mixture is None:
        return base_rate, logit(chances.clip(1e-6, 1 - 1e-6)) - logit(base_rate)
    evidence = mixture.contributions(as_sources(chances, list(chances.columns)))
    added = pd.DataFrame({name: each[:, 1] - each[:, 0] for name, each in evidence.items()})
    return float(np.exp(mixture.log_prior_[1])), added.where(chances.notna())


def _unhelpful(mixture: DirichletMixture, taught: pd.DataFrame, names: list[str]) -> list[str]:
    """Name the sources that do not earn their two weights in the mixture, by Schwarz's criterion.

    They are dropped one at a time, the weakest first, since two that say the same can each be
    spared, but not both.
    """
    liked = taught["liked"].to_numpy(int)

    def log_likelihood(sources: list[str]) -> float:
        if not sources:
            return float(mixture.log_prior_[liked].sum())
        chances = mixture.predict_proba(as_sources(taught, sources))
        return float(np.log(chances[np.arange(len(liked)), liked]).sum())

    tested = [name for name in names if taught[name].count() >= FEWEST_PICKS]
    kept = list(names)
    while gains := {
        name: log_likelihood(kept)
        - log_likelihood([other for other in kept if other != name])
        - np.log(taught[name].count())
        for name in kept
        if name in tested
    }:
        if gains[weakest := min(gains, key=gains.__getitem__)] > 0:
            break
        kept.remove(weakest)
    return [name for name in names if name not in kept]


def _gaze_models(
    own: pd.DataFrame, judge: GazeJudge, held_out: HeldOut, using: TrainedModel | None
) -> list[str]:
    looked = own[own["sequence"] >= 0]
    folds = looked.assign(fold=looked["screen"] % N_FOLDS).groupby(["user", "fold"]).groups
    ready = "given" if using else "builtin"
    return sorted({ready if judge.ready_made(held_out.hidden(*key)) else "study" for key in folds})

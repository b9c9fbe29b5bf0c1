"""The comparison of the thesis's section 5.4, on simulated studies of its shape.

    python -m benchmarks.retrieval [--studies 3]

Each has 22 raters and 3 tracked readers, who pick two of six titles on 80 screens. A reader's picks
that are scored are taken out of the evidence before anything is fitted.
"""

import argparse
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import print_machine, print_table
from relgaze.errors import InputWarning
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.resampling import bootstrap_weights, percentile_interval
from relgaze.models.retrieval.dirichlet import DirichletMixture
from relgaze.models.retrieval.linear_mix import LinearMix
from relgaze.workflows.config import load_config
from relgaze.workflows.init import init_study
from relgaze.workflows.ratings.importing import import_ratings
from relgaze.workflows.ratings.simulating import simulate_ratings
from relgaze.workflows.recommend.evidence import Evidence, gather
from relgaze.workflows.recommend.ranking import as_sources, rank
from relgaze.workflows.session import run_session

RATERS, READERS = 22, ("S01", "S02", "S03")
SCREENS_SEEN = 60
SCREENS_WITH_PICKS = {"gaze alone": 0, "picks on 40 screens": 40}
SOURCES = ["gaze", "ratings", "query"]
OURS = "Dirichlet mixture, all three"
MIXES = {
    "Linear mix, gaze and ratings": (LinearMix, SOURCES[:2]),
    "Dirichlet mixture, gaze and ratings": (DirichletMixture, SOURCES[:2]),
    "Linear mix, all three": (LinearMix, SOURCES),
}


def simulated_study(study: Path, seed: int) -> Evidence:
    init_study(study)
    config = load_config(study)
    config = config.model_copy(update={"tasks": config.tasks.model_copy(update={"seed": seed})})
    simulate_ratings(study, study / "simulated.csv", RATERS, config)
    import_ratings(study / "simulated.csv", study)
    for name in READERS:
        run_session(
            study, name, "titles", tracker="simulated", headless=True, speed=math.inf, config=config
        )
    return gather(study, READERS[0])


def predictions(evidence: Evidence, reader: str, n_with_picks: int) -> pd.DataFrame:
    """Each method's chances for the reader's later screens, of which the last were never seen."""
    history = evidence.history
    is_scored = (history["user"] == reader) & (history["screen"] >= n_with_picks)
    is_unseen = is_scored & (history["screen"] >= SCREENS_SEEN)
    blind = evidence.without_picks(is_scored)
    blind = replace(blind, history=blind.history[~is_unseen].reset_index(drop=True))
    ranking, truth = rank(blind, reader), history[is_scored].reset_index(drop=True)
    table = ranking.table.set_index("item").loc[truth["item"]].reset_index()
    chances = table[[f"p_{name}" for name in SOURCES]].set_axis(SOURCES, axis=1)
    methods = {"Chance": evidence.base_rate}
    methods |= {name.capitalize(): chances[name].fillna(evidence.base_rate) for name in SOURCES}
    taught = ranking.fitted_on
    for title, (kind, names) in MIXES.items():
        mix = kind().fit(as_sources(taught, names), taught["liked"])
        methods[title] = mix.predict_proba(as_sources(chances, names))[:, 1]
    methods[OURS] = table["p_liked"]
    return truth[["user", "screen", "liked"]].assign(seen=table["seen"], **methods)


def rows(table: pd.DataFrame, methods: list[str]) -> Iterator[list[str]]:
    """Scores with 95% intervals, from resampling both readers and their screens."""
    groups = [
        table.groupby(keys).ngroup().to_numpy()
        for keys in (["study", "user"], ["study", "user", "screen"])
    ]
    weights = [np.ones(len(table)), *bootstrap_weights(groups)]

    def scores(method: str) -> pd.DataFrame:
        chances = as_sources(table, [method])[method]
        outcomes = Outcomes.of(["I", "R"], table["liked"].to_numpy(np.int64), chances)
        return pd.DataFrame(map(outcomes.scores, weights))

    def cell(values: pd.Series, form: str) -> str:
        low, high = percentile_interval(values.to_numpy()[1:])
        return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"

    ours = scores(OURS)
    for method in methods:
        own = scores(method)
        yield [
            method,
            cell(100 * own["accuracy"], ".1f"),
            cell(own["perplexity"], ".2f"),
            cell(own["auc"], ".2f"),
            "" if method == OURS else cell(own["log_loss"] - ours["log_loss"], "+.3f"),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=3)
    print_machine()
    warnings.simplefilter("ignore", InputWarning)
    parts = []
    for seed in range(parser.parse_args().studies):
        with TemporaryDirectory() as folder:
            evidence = simulated_study(Path(folder), seed)
        parts += [
            predictions(evidence, reader, n_with_picks).assign(study=seed, known=known)
            for known, n_with_picks in SCREENS_WITH_PICKS.items()
            for reader in READERS
        ]
    header = ["Method", "Accuracy, %", "Perplexity", "AUC", "Log loss above the last"]
    for (known, seen), table in pd.concat(parts).groupby(["known", "seen"], sort=False):
        methods = ["Chance", *map(str.capitalize, SOURCES), *MIXES, OURS]
        methods = [each for each in methods if seen or "gaze" not in each.lower()]
        which = "seen" if seen else "unseen"
        title = f"Simulated: {len(table):,} {which} titles, of readers known by {known}"
        print_table(title, header, rows(table, methods))


if __name__ == "__main__":
    main()

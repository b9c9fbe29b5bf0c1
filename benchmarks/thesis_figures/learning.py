"""Learning curves of the joint posterior, the discriminative posterior and Bayesian regression."""

import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.harness import pascal_batch, print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models import BayesianLogisticRegression, NaiveBayesClassifier
from relgaze.models.base import encode_labels
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.resampling import bootstrap_weights, percentile_interval
from relgaze.report.colours import BLUE, GREEN, GREY, ORANGE, PURPLE
from relgaze.report.figures import new_figure

TRIALS = (2, 10, 50, 250)
N_FOLDS, N_REPEATS = 5, 2
# So many pseudo-observations give a standardised statistic's weight a variance of about 1 / 10.
PRIOR_STRENGTH = 10.0
CHAINS = {"n_chains": 2, "n_draws": 250, "n_warmup": 60}

JOINT, DISCRIMINATIVE = "Joint posterior", "Discriminative posterior"
LINEAR, QUADRATIC = "Logistic on x", "Logistic on x and x²"
STYLES = {
    JOINT: (ORANGE, "^"),
    DISCRIMINATIVE: (BLUE, "o"),
    QUADRATIC: (GREEN, "s"),
    LINEAR: (PURPLE, "D"),
}


def features(batch: SequenceBatch) -> Floats:
    """(sentences, 6). One of each kind of PASCAL feature, in logs where its tail is long."""
    skewed = ("visit_ms", "mean_fixation_ms", "saccade_in_px", "regression_time_ms")
    logged = batch.means(skewed)
    logged[:, 0] *= batch.lengths
    others = batch.means(("in_second_sentence_pass", "pupil_lagged_max"))
    return np.c_[np.log1p(logged), others]


def models(seed: int) -> dict[str, Pipeline]:
    def naive_bayes(criterion: str) -> NaiveBayesClassifier:
        return NaiveBayesClassifier(
            criterion, "hmc", prior_strength=PRIOR_STRENGTH, random_state=seed, **CHAINS
        )

    def logistic() -> BayesianLogisticRegression:
        return BayesianLogisticRegression(C=1 / PRIOR_STRENGTH, random_state=seed, **CHAINS)

    # A Gaussian's sufficient statistics, each with unit variance.
    statistics = FunctionTransformer(lambda z: np.c_[z, z**2 / np.sqrt(2)])
    steps = {
        JOINT: [naive_bayes("joint")],
        DISCRIMINATIVE: [naive_bayes("conditional")],
        QUADRATIC: [statistics, logistic()],
        LINEAR: [logistic()],
    }
    return {name: make_pipeline(SimpleImputer(), StandardScaler(), *s) for name, s in steps.items()}


def shuffled_trials(trials: Ints, labels: Ints, seed: int) -> Ints:
    """In a random order in which the smallest training set has every class."""
    random = np.random.default_rng(seed)
    while True:
        order = random.permutation(np.unique(trials))
        if set(labels[np.isin(trials, order[: TRIALS[0]])]) == set(labels):
            return order


def held_out_losses(batch: SequenceBatch) -> Iterator[pd.DataFrame]:
    """For each fit, a row for each sentence of the held-out questions."""
    x, trials = features(batch), batch.trial_numbers
    classes, labels = encode_labels(batch)
    questions = pd.factorize(batch.index["item"], sort=True)[0]
    for draw, (_, fold) in enumerate(product(range(N_REPEATS), range(N_FOLDS))):
        test = questions % N_FOLDS == fold
        order = shuffled_trials(trials[~test], labels[~test], draw)
        for size in TRIALS:
            train = np.isin(trials, order[:size])
            for name, model in models(draw).items():
                with warnings.catch_warnings():
                    # Mixing is reported in a table, and two trials are few on purpose.
                    warnings.simplefilter("ignore", ConvergenceWarning)
                    warnings.simplefilter("ignore", InputWarning)
                    model.fit(x[train], labels[train])
                outcomes = Outcomes.of(list(classes), labels[test], model.predict_proba(x[test]))
                found = model[-1].diagnostics_
                yield pd.DataFrame({"loss": outcomes.log_loss, "correct": outcomes.correct}).assign(
                    question=questions[test],
                    model=name,
                    trials=size,
                    draw=draw,
                    sentences=train.sum(),
                    mixed=found.mixed,
                    r_hat=found.r_hat,
                    ess=min(found.bulk_ess, found.tail_ess),
                    divergences=found.divergences,
                )


def run() -> Figure:
    batch = pascal_batch()
    frequencies = batch.index["label"].value_counts(normalize=True).to_numpy()
    chance = float(np.exp(-frequencies @ np.log(frequencies)))
    return report(pd.concat(held_out_losses(batch)), chance)


def report(results: pd.DataFrame, chance: float) -> Figure:
    """Print the tables. Intervals resample both the test questions and the training sets."""
    cells = dict(iter(results.groupby(["model", "trials"])))
    losses = np.array([[cells[name, size]["loss"] for size in TRIALS] for name in STYLES])
    groups = [cells[JOINT, TRIALS[0]][name].to_numpy() for name in ("question", "draw")]
    weights = [np.ones(losses.shape[2]), *bootstrap_weights(groups)]
    replicates = np.exp([losses @ w / w.sum() for w in weights])
    perplexity = dict(zip(STYLES, replicates.swapaxes(0, 1), strict=True))
    levels = {name: _with_intervals(values) for name, values in perplexity.items()}
    gaps = {
        name: _with_intervals(values - perplexity[DISCRIMINATIVE])
        for name, values in perplexity.items()
        if name != DISCRIMINATIVE
    }

    fits = results.drop_duplicates(["model", "trials", "draw"])
    sizes = fits.groupby("trials")["sentences"].mean().to_numpy()
    header = ["Model", *(f"{t} trials, {n:,.0f}" for t, n in zip(TRIALS, sizes, strict=True))]
    for title, table, form in (
        (f"Perplexity on new questions (class frequencies: {chance:.2f})", levels, ".2f"),
        ("Less the discriminative posterior's", gaps, "+.3f"),
    ):
        rows = (
            [name, *(f"{mid:{form}} ({low:{form}}, {high:{form}})" for mid, low, high in values.T)]
            for name, values in table.items()
        )
        print_table(title, header, rows)
    print_table(
        "Accuracy, %",
        header,
        (
            [name, *(f"{100 * cells[name, t]['correct'].mean():.1f}" for t in TRIALS)]
            for name in STYLES
        ),
    )
    print_table(
        "Mixing",
        ["Model", "Fits that mixed", "Worst R-hat", "Least effective size", "Divergences"],
        (
            [
                name,
                f"{own['mixed'].sum()} of {len(own)}",
                f"{own['r_hat'].max():.2f}",
                f"{own['ess'].min():.0f}",
                own["divergences"].sum(),
            ]
            for name, own in fits.groupby("model", sort=False)
        ),
    )
    return _draw(sizes, levels, gaps, chance)


def _with_intervals(values: Floats) -> Floats:
    """(estimate low high, sizes), from (1 + replicates, sizes) with the estimate first."""
    return np.array([(column[0], *percentile_interval(column[1:])) for column in values.T]).T


def _draw(
    sizes: Floats, levels: dict[str, Floats], gaps: dict[str, Floats], chance: float
) -> Figure:
    figure = new_figure(8, 3.6)
    left, right = figure.subplots(1, 2)
    for axes, table in ((left, levels), (right, gaps)):
        for place, (name, (mid, low, high)) in enumerate(table.items()):
            colour, marker = STYLES[name]
            axes.errorbar(
                sizes * 1.08 ** (place - (len(table) - 1) / 2),
                mid,
                [mid - low, high - mid],
                color=colour,
                marker=marker,
                markersize=4,
                elinewidth=0.8,
                label=name if axes is left else None,
            )
        axes.set(xscale="log", xlabel="Training sentences")
        axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        axes.minorticks_off()
    left.axhline(chance, color=GREY, linestyle=":", label="Class frequencies")
    left.set(title="On new questions, lower is better", ylabel="Perplexity")
    right.axhline(0, color=BLUE, linewidth=1)
    right.set(title="Less the discriminative posterior's", ylabel="Difference in perplexity")
    figure.legend(loc="outside lower center", ncols=5, fontsize=8, columnspacing=1.2)
    return figure

"""An evaluation as tables that fit 80 columns."""

import math

from rich import box
from rich.columns import Columns
from rich.console import RenderableType
from rich.table import Table

from relgaze.cli.terminal import console, counts_in_words
from relgaze.models.evaluation.cautions import Overlap
from relgaze.models.evaluation.cross_validation import Evaluation
from relgaze.models.evaluation.scoring import Difference, Estimate

# A score's heading, the factor that it is shown times, and its decimals.
_SCORES = {
    "accuracy": ("Accuracy %", 100, 1),
    "balanced_accuracy": ("Balanced acc. %", 100, 1),
    "perplexity": ("Perplexity", 1, 2),
    "auc": ("AUC, R against I", 1, 2),
}
# The most that fits beside a row of numbers. With a longer name, rows take two lines.
_LONGEST_NAME = 8
_LONGEST_PAIR = 20


def print_evaluation(evaluation: Evaluation, source_name: str, unit: str) -> None:
    """Print the split, the scores, the comparisons and the confusion matrices."""
    out = console()

    def section(heading: str, body: RenderableType) -> None:
        out.print(f"\n{heading}", style="bold")
        out.print(body)

    groups = " and ".join(f"{count:,} {column}s" for column, count in evaluation.held_out.items())
    items, participants = (
        _sharing(evaluation.overlap[column], f"{evaluation.n_sentences:,} test {unit}s")
        for column in ("item", "participant")
    )
    seed = "" if evaluation.seed is None else f", seed {evaluation.seed}"
    out.print(
        f"{source_name}: {evaluation.n_sentences:,} {unit}s scored "
        f"({counts_in_words(evaluation.classes)})",
        f"Split: {evaluation.split}, {evaluation.n_folds} folds of {groups}{seed}",
        f"  questions: {items}",
        f"  participants: {participants}",
        sep="\n",
        soft_wrap=True,
    )
    if evaluation.quota is not None:
        out.print(f"Quota: {counts_in_words(evaluation.quota)} on each screen", soft_wrap=True)
    section("Held-out scores, with 95% intervals", _scores(evaluation))
    if evaluation.comparisons:
        section("Paired differences, with 95% intervals", _comparisons(evaluation))
        adjusted = len(evaluation.comparisons) > 1
        holm = f", Holm-adjusted for {len(evaluation.comparisons)} pairs" if adjusted else ""
        out.print(f"Lower log loss is better. p: sign-flip test{holm}.", style="dim")
    matrices = [_confusion(evaluation, name) for name in evaluation.models]
    heading = f"{unit.capitalize()}s by label (rows) and prediction (columns)"
    section(heading, Columns(matrices, padding=(1, 4)))


def _sharing(overlap: Overlap, tested: str) -> str:
    if overlap.shared:
        return f"shared with training, for {overlap.shared:,} of {tested}"
    return "not all known, so perhaps shared with training" if overlap.unknown else "all held out"


def _scores(evaluation: Evaluation) -> Table:
    first = next(iter(evaluation.models.values()))
    shown = {score: form for score, form in _SCORES.items() if score in first.scores}
    table = _table("Model", *(heading for heading, _, _ in shown.values()))
    gap = " " if max(map(len, evaluation.models)) <= _LONGEST_NAME else "\n"
    for name, result in evaluation.models.items():
        cells = (_estimate(result.scores[score], *form[1:]) for score, form in shown.items())
        table.add_row(name, *(cell.replace(" ", gap) for cell in cells))
    return table


def _comparisons(evaluation: Evaluation) -> Table:
    table = _table("Models", "Accuracy, points", "p", "Log loss", "p")
    for comparison in evaluation.comparisons:
        pair = f"{comparison.model} - {comparison.against}"
        table.add_row(
            pair if len(pair) <= _LONGEST_PAIR else pair.replace(" - ", "\n  - "),
            *_difference(comparison.accuracy, 100, 1),
            *_difference(comparison.log_loss, 1, 3),
        )
    return table


def _confusion(evaluation: Evaluation, name: str) -> Table:
    table = _table(name, *evaluation.classes)
    # The same widths for every model, so that the matrices line up.
    table.columns[0].min_width = max(map(len, evaluation.models))
    for column in table.columns[1:]:
        column.min_width = len(str(evaluation.n_sentences))
    for label, row in zip(evaluation.classes, evaluation.models[name].confusion, strict=True):
        table.add_row(label, *map(str, row))
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    # Folded, since a number that is cut short would be a wrong number.
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _estimate(estimate: Estimate, factor: int, decimals: int) -> str:
    value, low, high = (f"{factor * x:.{decimals}f}" for x in (estimate.value, *estimate.interval))
    return f"{value} ({low}-{high})"


def _difference(difference: Difference, factor: int, decimals: int) -> tuple[str, str]:
    numbers = (difference.difference, *difference.interval)
    value, low, high = (f"{factor * x:+.{decimals}f}" for x in numbers)
    # Rounded up, so that a p is never shown smaller than it is.
    p = math.ceil(round(difference.p_holm * 1000, 6)) / 1000
    return f"{value} ({low}, {high})", f"{p:.3f}"

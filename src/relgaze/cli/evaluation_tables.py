"""An evaluation as tables that fit 80 columns."""

import math
from collections.abc import Iterator, Mapping, Sequence

from rich import box
from rich.columns import Columns
from rich.console import RenderableType
from rich.table import Table

from relgaze.cli.terminal import console, counts_in_words
from relgaze.data.wording import counted
from relgaze.models.evaluation.cautions import Overlap
from relgaze.models.evaluation.headings import (
    BY_READERS,
    OVER_ITEMS,
    OVER_SENTENCES,
    Shown,
    headings,
)
from relgaze.models.evaluation.results import Evaluation
from relgaze.models.evaluation.scoring import Comparison, Difference, Estimate

_WIDTH = 80
_LONGEST_PAIR = 20
# With more models, only the main one's comparisons and verdict are printed.
_FEW_MODELS = 3


def print_evaluation(evaluation: Evaluation, source_name: str, unit: str) -> None:
    """Print the split, the scores, the comparisons, the confusion matrices and any consensus."""
    out = console()

    def section(heading: str, body: RenderableType, note: str = "") -> None:
        out.print(f"\n{heading}", style="bold")
        out.print(body)
        if note:
            out.print(note, style="dim")

    out.print(*_preamble(evaluation, source_name, unit), sep="\n", soft_wrap=True)
    scores = {name: result.scores for name, result in evaluation.models.items()}
    classes = list(evaluation.classes)
    section(
        "Held-out scores, with 95% intervals", _scores("Model", scores, OVER_SENTENCES, classes)
    )
    section(
        "Means over items" + ", and the order within a trial" * bool(evaluation.chance),
        _scores("Model", scores, OVER_ITEMS, classes, evaluation.chance),
    )
    focus = set(_in_focus(evaluation))
    if pairs := [each for each in evaluation.comparisons if focus & {each.model, each.against}]:
        holm = ", Holm-adjusted" * (len(evaluation.comparisons) > 1)
        note = f"Lower log loss is better. p: sign-flip test{holm}."
        rest = " --json has all." * (len(pairs) < len(evaluation.comparisons))
        section("Paired differences, with 95% intervals", _comparisons(pairs), note + rest)
    matrices = [_confusion(evaluation, name) for name in scores if name not in evaluation.baselines]
    heading = f"{unit.capitalize()}s by label (rows) and prediction (columns)"
    section(heading, Columns(matrices, padding=(1, 4)))
    if consensus := evaluation.consensus:
        rows = {str(most): own for most, own in consensus.by_readers.items()}
        section(
            f"Consensus of {consensus.model}, by the most readers pooled for an item",
            _scores("Readers", rows, BY_READERS, classes),
            f"Every row scores the same {counted(consensus.table['label'].count(), unit)}, "
            "looked at or not.",
        )


def print_verdicts(evaluation: Evaluation) -> None:
    """Print whether the models beat the baselines."""
    for name in _in_focus(evaluation):
        if verdict := evaluation.verdicts.get(name):
            console().print(f"\n{verdict.sentence}", style="bold")


def _in_focus(evaluation: Evaluation) -> list[str]:
    names = [name for name in evaluation.models if name not in evaluation.baselines]
    return names if len(names) <= _FEW_MODELS else [evaluation.main]


def _preamble(evaluation: Evaluation, source_name: str, unit: str) -> Iterator[str]:
    counts = counts_in_words(evaluation.classes)
    yield f"{source_name}: {evaluation.n_sentences:,} {unit}s scored ({counts})"
    groups = " and ".join(f"{count:,} {column}s" for column, count in evaluation.held_out.items())
    seed = "" if evaluation.seed is None else f", seed {evaluation.seed}"
    yield f"Split: {evaluation.split}, {evaluation.n_folds} folds of {groups}{seed}"
    for column, overlap in evaluation.overlap.items():
        sharing = _sharing(overlap, f"{evaluation.n_sentences:,} test {unit}s")
        yield f"  {'question' if column == 'item' else column}s: {sharing}"
    for name in evaluation.saved:
        yield f"{name} is scored as it was saved. Only other models are trained in the folds."
    if evaluation.quota is not None:
        yield f"Quota: {counts_in_words(evaluation.quota)} on each screen"


def _sharing(overlap: Overlap, tested: str) -> str:
    if overlap.shared:
        return f"shared with training, for {overlap.shared:,} of {tested}"
    return "not all known, so perhaps shared with training" if overlap.unknown else "all held out"


def _scores(
    title: str,
    rows: Mapping[str, Mapping[str, Estimate]],
    wanted: Sequence[str],
    classes: Sequence[str],
    chance: Mapping[str, float] | None = None,
) -> Table:
    shown = headings(wanted, next(iter(rows.values())), classes)
    table = _table(title, *(form.heading for form in shown.values()))
    widths = (
        max(len(form.heading), *(len(_estimate(own[score], form, " ")) for own in rows.values()))
        for score, form in shown.items()
    )
    # If one row is too long for a line, every interval goes under its score.
    fits = max(map(len, (title, *rows))) + sum(width + 2 for width in widths) <= _WIDTH
    gap = " " if fits else "\n"
    for name, own in rows.items():
        table.add_row(name, *(_estimate(own[score], form, gap) for score, form in shown.items()))
    if chance:
        cells = (
            form.text(chance[score]) if score in chance else "" for score, form in shown.items()
        )
        table.add_row("chance", *cells, style="dim")
    return table


def _comparisons(comparisons: Sequence[Comparison]) -> Table:
    loss = "Balanced log loss" if comparisons[0].balanced_log_loss else "Log loss"
    table = _table("Models", "Accuracy, points", "p", loss, "p")
    for comparison in comparisons:
        pair = f"{comparison.model} - {comparison.against}"
        table.add_row(
            pair if len(pair) <= _LONGEST_PAIR else pair.replace(" - ", "\n  - "),
            *_difference(comparison.accuracy, 100, 1),
            *_difference(comparison.balanced_log_loss or comparison.log_loss, 1, 3),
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


def _estimate(estimate: Estimate, form: Shown, gap: str) -> str:
    value, low, high = map(form.text, (estimate.value, *estimate.interval))
    return f"{value}{gap}({low}-{high})"


def _difference(difference: Difference, factor: int, decimals: int) -> tuple[str, str]:
    numbers = (difference.difference, *difference.interval)
    value, low, high = (f"{factor * x:+.{decimals}f}" for x in numbers)
    # Rounded up, so that a p is never shown smaller than it is.
    p = math.ceil(round(difference.p_holm * 1000, 6)) / 1000
    return f"{value} ({low}, {high})", f"{p:.3f}"

"""A summary of states as tables that fit 80 columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table

from relgaze.cli.terminal import console, counts_in_words
from relgaze.data.wording import counted

# A statistic's heading and its format.
_STATISTICS = {
    "share": ("Share", ".0%"),
    "fixation_ms": ("Mean ms", ".0f"),
    "saccade_words": ("Saccade, words", ".1f"),
    "forward": ("Forward", ".0%"),
    "backward": ("Back", ".0%"),
    "seen_before": ("Seen before", ".0%"),
    "starts": ("Starts", ".0%"),
    "ends": ("Ends", ".0%"),
}


def print_states(summary: Mapping[str, Any]) -> None:
    """Print the states, the choice of their number, and the prediction of the condition."""
    out, unit, conditions = console(), summary["unit"], summary["conditions"]
    by = f"{summary['condition']}: {counts_in_words(conditions)}" if conditions else "one condition"
    sizes = f"{counted(summary['n_fixations'], unit)} in {counted(summary['n_trials'], 'trial')}"
    out.print(f"{summary['source']}: {sizes} ({by})", soft_wrap=True)
    _section(
        f"States: {summary['n_states']}",
        ["", *(heading for heading, _ in _STATISTICS.values())],
        (
            [
                f"{state['state']} {state['name'] or 'unnamed'}",
                *(_shown(state[name], form) for name, (_, form) in _STATISTICS.items()),
            ]
            for state in summary["states"]
        ),
    )
    _section(
        f"Log likelihood a {unit}, on held-out {summary['held_out']}. "
        f"A state must gain {summary['least_gain']}.",
        ["States", "Log likelihood", "Gain (95% interval)"],
        (
            [
                f"{row['n_states']}{' chosen' * row['chosen']}",
                f"{row['log_likelihood']:.3f}",
                _estimate(row["gain"], (row["gain_low"], row["gain_high"]), ".3f"),
            ]
            for row in summary["selection"]
        ),
    )
    if prediction := summary["prediction"]:
        forms = {"accuracy": ".1%", "perplexity": ".2f"}
        _section(
            f"The condition, predicted on held-out {summary['held_out']} (95% intervals)",
            ["Model", "Accuracy", "Perplexity"],
            (
                [model, *(_estimate(of[s], of["intervals"][s], forms[s]) for s in forms)]
                for model, of in prediction["models"].items()
            ),
        )


def _section(heading: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(columns[0], no_wrap=True)
    for column in columns[1:]:
        table.add_column(column.replace(" ", "\n") if len(columns) > 3 else column, justify="right")
    for row in rows:
        table.add_row(*row)
    console().print(f"\n{heading}", style="bold")
    console().print(table)


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _estimate(value: float | None, interval: Sequence[float], form: str) -> str:
    if value is None:
        return ""
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})"

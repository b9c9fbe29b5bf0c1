"""Which labels models learn from and are scored by: whose they are, and where grades are cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from relgaze.data.grades import grade_number, in_grade_order
from relgaze.data.wording import first_few
from relgaze.errors import InputError, unknown_choice

LABEL_SOURCES = ("sheet", "reader")


@dataclass(frozen=True)
class Labelling:
    """What `--labels` and `--threshold` ask for. By default, the column `label` as it is.

    Attributes:
        source: "sheet" or "reader", to take only their labels.
        threshold: this grade and those above it become R, and the others I.
    """

    source: str | None = None
    threshold: str | float | None = None

    def __post_init__(self) -> None:
        if self.source not in (None, *LABEL_SOURCES):
            raise unknown_choice("source of labels", str(self.source), LABEL_SOURCES)

    def require_sources(self, path: Path, *tables: pd.DataFrame) -> None:
        """Refuse to pick a source of labels unless one of the tables records it."""
        if self.source and not any("label_source" in table for table in tables):
            raise InputError(
                f"{path} has one kind of label, and no column 'label_source' that tells the "
                "sheet's from the reader's. Leave out --labels."
            )

    def chosen(self, table: pd.DataFrame) -> pd.Series:
        """Return the `source`'s label for each row. One without a `label_source` is the sheet's."""
        own = table.reindex(columns=["label", "label_source", f"{self.source}_label"])
        label, source, kept = (own[name].astype(object) for name in own)
        kept = kept.where(kept.notna(), label.where(source.fillna("sheet") == self.source))
        return kept.where(kept.notna(), None)

    def cut(
        self, path: Path, tables: Sequence[pd.DataFrame], scales: Sequence[Sequence[str]] = ()
    ) -> list[pd.DataFrame]:
        """Return the tables with each `label` cut at the threshold. `scales` are the task's."""
        labels = {label for table in tables for label in table["label"].dropna()}
        if self.threshold is None or not labels:
            return list(tables)
        relevant = self._relevant(path, labels, scales)
        classes = {label: "R" if label in relevant else "I" for label in labels}
        return [
            table.assign(label=pd.Series(map(classes.get, table["label"]), table.index, object))
            for table in tables
        ]

    def _relevant(self, path: Path, labels: set[str], scales: Sequence[Sequence[str]]) -> set[str]:
        wanted = str(self.threshold).strip()
        fitting = [scale for scale in scales if labels <= set(scale)]
        grades = in_grade_order(labels, fitting[0] if fitting else ())
        if len({tuple(x for x in scale if x in labels) for scale in fitting}) > 1:
            raise InputError(
                f"The sessions of {path} put the grades {first_few(sorted(labels), 8)} in "
                "different orders, so no one threshold cuts them. Leave out --threshold."
            )
        if grades is None:
            raise InputError(
                f"--threshold needs labels in an order, and {path} has "
                f"{first_few(sorted(labels), 8)}, which are neither all numbers nor all on its "
                "task's scale. Pick one kind with --labels, or leave out --threshold."
            )
        for at, grade in enumerate(grades):
            if _is_grade(wanted, grade):
                return set(grades[at:])
        # A number may lie between two grades, or be one that nobody gave.
        least, numbers = grade_number(wanted), [grade_number(grade) or 0.0 for grade in grades]
        is_numeric = None not in map(grade_number, grades) and numbers == sorted(numbers)
        if is_numeric and least is not None and numbers[0] < least < numbers[-1]:
            return {grade for grade, number in zip(grades, numbers, strict=True) if number > least}
        raise InputError(
            f"--threshold {wanted} is none of the grades of {path}. From the lowest, they are: "
            f"{first_few(grades, 12)}."
        )


AS_GIVEN = Labelling()


def _is_grade(wanted: str, grade: str) -> bool:
    number = grade_number(wanted)
    return (
        grade.casefold() == wanted.casefold() if number is None else grade_number(grade) == number
    )

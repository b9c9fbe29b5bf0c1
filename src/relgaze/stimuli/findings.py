"""Something that a check found, and where."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from relgaze.data.wording import first_few

_ROWS_NAMED = 8
# A character's code, a quotation, and a number with what it counts.
_PARTICULARS = re.compile(r"U\+\w+|(?<!\w)'[^']*'|\d[\d,.]*( \w+)?")


@dataclass(frozen=True)
class Finding:
    """A fault that a check found, or else a warning.

    Attributes:
        kind: such as "label", "counts", "duplicate", "overflow" or "display".
        message: the cause and the remedy.
        row: as a spreadsheet or an editor numbers it.
        cause: what findings share that are one mistake. By default, the message without its
            numbers and quotations.
        other_rows: where else the same mistake is.
    """

    kind: str
    message: str
    path: Path | None = None
    row: int | None = None
    is_fault: bool = True
    cause: str = ""
    other_rows: tuple[int, ...] = ()

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        text = f"{self.path}{row}: {self.message}" if self.path else self.message
        if not self.other_rows:
            return text
        rows = first_few(list(map(str, self.other_rows)), _ROWS_NAMED)
        return f"{text} Likewise in row{'s' * (len(self.other_rows) > 1)} {rows}."


def one_for_each_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Join the findings that are one mistake in several rows, and sort them by their first row."""
    alike = defaultdict(list)
    for each in sorted(findings, key=lambda finding: finding.row or 0):
        cause = each.cause or _PARTICULARS.sub("", each.message) if each.row else each.message
        alike[each.kind, each.path, each.is_fault, cause].append(each)
    return [
        replace(first, other_rows=tuple(sorted({x.row or 0 for x in rest} - {first.row or 0})))
        for first, *rest in alike.values()
    ]

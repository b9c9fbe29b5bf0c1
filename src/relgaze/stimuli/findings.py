"""Something that a check found, and where."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finding:
    """A fault that a check found, or else a warning.

    Attributes:
        kind: such as "label", "counts", "duplicate", "overflow" or "display".
        message: the cause and the remedy.
        row: as a spreadsheet or an editor numbers it.
    """

    kind: str
    message: str
    path: Path | None = None
    row: int | None = None
    is_fault: bool = True

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        return f"{self.path}{row}: {self.message}" if self.path else self.message

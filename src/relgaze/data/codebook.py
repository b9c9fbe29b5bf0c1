"""What a column of a result table means."""

from typing import Literal, NamedTuple

ColumnType = Literal["text", "integer", "number", "boolean"]


class Entry(NamedTuple):
    """One entry of a codebook, which describes a column of a result table.

    Attributes:
        unit: "" for a name, a flag or a serial number.
        empty: what an empty cell means.
    """

    name: str
    type: ColumnType
    unit: str
    meaning: str
    empty: str = "never empty"

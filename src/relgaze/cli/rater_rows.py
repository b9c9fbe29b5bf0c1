"""The raters' progress, as the commands of the rating form print it."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len


def rater_rows(raters: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return aligned lines, from each rater's `name`, `done`, `total` and perhaps `new`."""
    width = max(cell_len(each["name"]) for each in raters)
    states = [
        "new" if each.get("new") else f"{each['done']} of {each['total']} done" for each in raters
    ]
    return [
        f"  {each['name']}{' ' * (width - cell_len(each['name']))}  "
        f"{state:>{max(map(len, states))}}"
        for each, state in zip(raters, states, strict=True)
    ]

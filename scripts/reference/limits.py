"""The limits on input: each constant of `relgaze.data.limits` that has a docstring."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise

from relgaze.data import limits
from scripts.reference.markup import prose, table


def paragraphs() -> Iterator[str]:
    yield "# Limits on input"
    yield (
        "These limits lie far above real use. A file beyond one is refused with one message, and "
        "so are pipes and devices. A compressed file counts by what it unpacks to. A KB is 1,024 "
        "bytes."
    )
    yield table(["What is limited", "Limit"], _rows())


def _rows() -> Iterator[list[str]]:
    for statement, after in pairwise(ast.parse(inspect.getsource(limits)).body):
        match statement, after:
            case ast.Assign(targets=[ast.Name(name)]), ast.Expr(ast.Constant(str(about))):
                value = getattr(limits, name)
                shown = limits.in_units(value) if name.endswith("_BYTES") else f"{value:,}"
                yield [prose(about), shown]

"""Digests of contents, which stay the same across file formats, platforms and libraries."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd

_ROWS_AT_ONCE = 2**17


def digest_of(*values: Any) -> str:
    """32 hexadecimal digits for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def table_digest(table: pd.DataFrame) -> str:
    """32 hexadecimal digits for a table's names, kinds of column and values."""
    return digest_of([(name, _column_digest(column)) for name, column in table.items()])


def _column_digest(column: pd.Series) -> str:
    digest = hashlib.sha256()
    is_numeric = column.dtype.kind in "biuf"
    if isinstance(column.dtype, pd.CategoricalDtype):
        digest.update(json.dumps(list(map(str, column.cat.categories))).encode())
    elif is_numeric:
        digest.update(column.dtype.name.encode())
    for start in range(0, len(column), _ROWS_AT_ONCE):
        rows = column.array[start : start + _ROWS_AT_ONCE]
        if is_numeric:
            # Each NaN has one of many bit patterns.
            digest.update(np.asarray(rows.isna()).tobytes())
            digest.update(
                rows.to_numpy(f"<{column.dtype.kind.replace('b', 'u')}8", na_value=0).tobytes()
            )
        else:
            codes, values = pd.Series(rows, dtype=column.dtype, copy=False).factorize()
            digest.update(np.asarray(codes, "<i4").tobytes())
            digest.update(json.dumps(list(map(str, values))).encode())
    return digest.hexdigest()

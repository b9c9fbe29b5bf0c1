import random

import numpy as np
import pytest

from relgaze._core import asc

pytestmark = pytest.mark.c_core


def scan(text, room):
    columns, others = np.empty((7, room)), np.empty((room, 3), np.int64)
    widths, flags = np.empty(room, np.uint8), np.empty(room, np.uint8)
    rows, lines, start = [], [], 0
    while start < len(text):
        start, n_rows, n_others = asc.scan(text, start, columns, widths, flags, others)
        rows += columns[:, :n_rows].T.tolist()
        lines += [text[first:end] for first, end, _ in others[:n_others]]
    return rows, lines


def test_numbers_equal_pythons_to_the_last_bit():
    draw = random.Random(0)
    forms = [".0f", "7.1f", ".2f", ".7f", ".1e", ".5E"]
    fields = [format(draw.uniform(-1, 1) * 10 ** draw.randint(-3, 7), f) for f in forms * 2000]
    rows, _ = scan("".join(f"1\t{field}\t0\t0\n" for field in fields).encode(), 100)
    assert [row[1] for row in rows] == [float(field) for field in fields]


def test_any_line_is_a_row_that_python_reads_alike_or_is_handed_back():
    draw = random.Random(0)
    pieces = [b"\t", b" ", b"\t1", b"\t2.5", b"7", b".", b",", b"-", b"e+", b"...", b"nan", b"\0"]
    pieces += [b"\xff", b"C", b"9" * 14, b"\t3\t4\t5", b"\t1" * 40]
    n_rows = 0
    for _ in range(8000):
        line = b"5\t6" + b"".join(draw.choices(pieces, k=draw.randint(0, 7)))
        rows, others = scan(line + b"\n", 1)
        assert others == ([] if rows else [line])
        for row in rows:
            fields = [field.replace(b",", b".") for field in line.split()[:4]]
            values = [np.nan if field == b"." else float(field) for field in fields]
            np.testing.assert_array_equal(row[:4], [v if v < 1e8 else np.nan for v in values])
        n_rows += len(rows)
    assert n_rows > 500


def test_text_without_a_final_line_feed_is_refused():
    with pytest.raises(ValueError, match="line feed"):
        scan(b"1 2 3 4", 1)

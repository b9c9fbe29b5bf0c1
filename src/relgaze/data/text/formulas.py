"""Keep a spreadsheet from running text as a formula, in a way that can be undone.

Such text gets an apostrophe before it. So does text that would pass for guarded already.
"""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^'*(\s*[-+=@]|[\t\r\n])"
# A number, or a dash or a plus sign that stands as a word.
_HARMLESS = r"^'*([-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?|-+|[+=@])$"


def guarded(cells: pa.Array) -> pa.Array:
    return pc.if_else(_is_formula(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguarded(cells: pa.Array) -> pa.Array:
    has_apostrophe = pc.starts_with(cells, "'")
    if not pc.any(has_apostrophe).as_py():
        return cells
    is_guarded = pc.and_(has_apostrophe, _is_formula(cells))
    return pc.if_else(is_guarded, pc.utf8_slice_codeunits(cells, 1), cells)


def _is_formula(cells: pa.Array) -> pa.Array:
    is_harmless = pc.match_substring_regex(cells, _HARMLESS)
    return pc.and_not(pc.match_substring_regex(cells, _FORMULA), is_harmless)

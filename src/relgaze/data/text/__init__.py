"""Text files as people save them. Every reader goes through here.

`read_chunks` and `read_head` undo compression, encodings and line ends. `read_table` builds on
them, and undoes title rows, separators, quotes and decimal commas.
"""

from relgaze.data.text.encoding import using_encoding
from relgaze.data.text.layout import Column, TableLayout, find_headerless_layout, find_layout
from relgaze.data.text.stream import read_chunks, read_head
from relgaze.data.text.table import Table, read_table

__all__ = [
    "Column",
    "Table",
    "TableLayout",
    "find_headerless_layout",
    "find_layout",
    "read_chunks",
    "read_head",
    "read_table",
    "using_encoding",
]

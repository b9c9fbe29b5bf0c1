import csv
import io
import warnings
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relgaze.data.text import Column, read_table, stream
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")
seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)

COLUMNS = [Column("id"), Column("x_px", number=True, aliases=("gaze x",)), Column("word")]


def read(folder, text, columns=COLUMNS, **options):
    path = folder / "table.csv"
    path.write_bytes(text.encode("utf-8"))
    return read_table(path, columns, **options)


def cells(table):
    rows = table.rows
    return rows.astype(object).where(rows.notna(), None).to_numpy().tolist()


FORMS = {
    "clean": "id,x_px,word\n007,1.5,NA\n8,,null\n",
    "no final line end": "id,x_px,word\n007,1.5,NA\n8,,null",
    "semicolons and decimal commas": "id;x_px;word\n007;1,5;NA\n8;;null\n",
    "quoted decimal commas": '"id","x_px","word"\n"007","1,5","NA"\n"8","","null"\n',
    "tabs": "id\tx_px\tword\n007\t1.5\tNA\n8\t.\tnull\n",
    "pipes": "id|x_px|word\n007|+15E-1|NA\n8|n/a|null\n",
    "aligned with spaces": '  id  x_px\tword\n 007   1.5  NA \n   8   NaN  "null"\n',
    "Excel's separator line": "sep=:\nid:x_px:word\n007:1.5:NA\n8:#N/A:null\n",
    "titles": 'The id x_px word "table\nid,3\n,,\nid,x_px,word\n007,1.5,NA\n8,NA,null\n',
    "empty rows": "\nid,x_px,word\n\n007,1.5,NA\n,,\n  \n8,NULL,null\n\n",
    "case and spaces": ' ID , X (px) , Word\n 007 , 1.5 , "NA" \n8, ,null\n',
    "alias": "id,Gaze_X,word\n007,1.5,NA\n8,,null\n",
    "separator after every line": "id,x_px,word,\n007,1.5,NA,\n8,,null,\n",
    "separator after rows only": "id,x_px,word\n007,1.5,NA,\n8,,null,\n",
    "separator after the header only": "id,x_px,word,\n007,1.5,NA\n8,,null\n",
    "two files joined": "\ufeffid,x_px,word\n007,1.5,NA\n\ufeffid,x_px,word\n8,,null\n",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_table(tmp_path, text):
    table = read(tmp_path, text)
    assert list(table.rows) == ["id", "x_px", "word"]
    assert cells(table) == [["007", 1.5, "NA"], ["8", None, "null"]]


def test_other_columns_are_kept_as_text_unless_unwanted(tmp_path):
    text = ",Note,id,x_px,x_px_%,word,Note\n0,01,a,1,2,b,c\n"
    table = read(tmp_path, text)
    assert list(table.rows) == [
        "column 1",
        "Note",
        "id",
        "x_px",
        "x_px_%",
        "word",
        "Note (column 7)",
    ]
    assert cells(table) == [["0", "01", "a", 1.0, "2", "b", "c"]]
    assert cells(read(tmp_path, text, keep_others=False)) == [["a", 1.0, "b"]]


def test_header_alone_is_a_table_without_rows(tmp_path):
    rows = read(tmp_path, "id,x_px,word").rows
    assert rows.shape == (0, 3)
    assert rows["x_px"].dtype == np.float64


def test_one_column_is_not_split_at_its_spaces_or_commas(tmp_path):
    assert cells(read(tmp_path, "word\nwell, then\n", [Column("word")])) == [["well, then"]]


def test_quotes_that_belong_to_words_swallow_no_rows(tmp_path):
    words = ['"Hello', "big", 'world"', '"Yes",', '5"']
    text = "id\tword\tx_px\n" + "".join(f"a\t{word}\t1\n" for word in words)
    assert read(tmp_path, text).rows["word"].tolist() == words
    assert cells(read(tmp_path, 'id\tword\tx_px\n"a\tb"\t1\n')) == [['"a', 'b"', 1.0]]


def test_short_rows_are_filled_only_on_request(tmp_path):
    text = "id,x_px,word\na,1\nb,2,c\n"
    assert cells(read(tmp_path, text, short_rows=True)) == [["a", 1.0, None], ["b", 2.0, "c"]]
    with pytest.raises(InputError, match="line 2: this row has 2 cells"):
        read(tmp_path, text)


@pytest.mark.parametrize("last", ["b,2", "b", 'b,2,"unfini'])
def test_cut_off_last_row_is_left_out(tmp_path, last):
    with pytest.warns(InputWarning, match="line 3: the file is cut off"):
        assert cells(read(tmp_path, f"id,x_px,word\na,1,c\n{last}")) == [["a", 1.0, "c"]]


FAULTS = {
    "": "is empty",
    "a,b\n1,2\n": "no header row that names the columns id, x_px, word",
    "id,x_px,wrod\n": "line 1: the header lacks word. Should 'wrod' be 'word'",
    "id,x_px,word,X_PX\n": "columns 2 and 4 are both called x_px",
    "1,2,a\nid,x_px,word\n": "line 1: this row lies above the header",
    'Title\n\nid,X_px,word\na,1,"b\nc"\n\na,12 px,b\n': "line 7, column X_px: '12 px' is not a num",
    "id,x_px,word\na,-Inf,b\n": "line 2, column x_px: '-Inf' is infinite",
    "id,x_px,word\na,1e999,b\n": "is infinite",
    "id,x_px,word\na,1,b\na,1,5,\n": "line 3: this row has 4 cells",
    'id,x_px,word\n"a,1\nb,2,c\n': "line 2: .* opens a quote",
    'id,x_px,word\na,1,"Hello\na,2,world"\n': "line 2: a quote opens here and closes on line 3",
    "id;x_px;word\na;1.234,5;b\n": "'1.234,5' has a thousands separator",
    "id;x_px;word\na;1 234;b\n": "has a thousands separator",
    "id;x_px;word\na;2,5;b\na;1.234;b\n": "line 3.* has a point, but '2,5' on line 2 has a comma",
    'id,x_px,word\na,987,b\na,"1,234",b\n': "line 3.*'1,234' is ambiguous",
    "id;x_px;word\na;987;b\na;1.234;b\n": "'1.234' is ambiguous",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items())
def test_faults_are_named_with_their_place(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(tmp_path, text)


def test_another_column_or_the_reader_settles_the_decimal_mark(tmp_path):
    columns = [Column("x", number=True), Column("y", number=True)]
    assert cells(read(tmp_path, "x;y\n1,234;0,5\n", columns)) == [[1.234, 0.5]]
    assert cells(read(tmp_path, "x;y\n1,234;5\n", columns, decimal=",")) == [[1.234, 5.0]]
    with pytest.raises(InputError, match="ambiguous"):
        read(tmp_path, "x\ty\n1.234\t0,5\n", columns)


def test_a_readers_own_check_names_the_line_and_heading(tmp_path):
    table = read(tmp_path, "Title\nid,Gaze X,word\na,1,b\n\na,-2,b\na,-3,b\n")
    table.refuse(table.rows["x_px"] > 5, "x_px", "is large.")
    with pytest.raises(InputError, match=r"line 5, column Gaze X: -2 is negative\. .* 1 more"):
        table.refuse(table.rows["x_px"] < 0, "x_px", "is negative.")


# A cell with both line ends and separators can look like several rows, which is refused.
texts = (st.text('ab0 ä,;"', max_size=6) | st.text('a"\n', max_size=6)).map("<{}>".format)


@seeded
@given(
    rows=st.lists(st.tuples(texts, st.floats(-1e9, 1e9).map(lambda x: round(x, 2)), texts)),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block_bytes=st.sampled_from([16, 64, 2**20]),
)
def test_what_the_csv_module_writes_is_read_back_with_its_lines(
    tmp_path_factory, rows, separator, quoting, block_bytes
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(["id", "x_px", "word"])
    lines = []
    for row in rows:
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow(row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", block_bytes)
        table = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert cells(table) == [list(row) for row in rows]
    assert table.rows.index.tolist() == lines


@seeded
@given(separator=st.sampled_from(",;\t "), body=st.text('1a.,;\t "\n\r\0e-\xa0', max_size=30))
def test_any_text_gives_a_table_or_an_input_error(tmp_path_factory, separator, body):
    text = separator.join(["id", "x_px", "word"]) + "\n" + body
    with suppress(InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        rows = read(tmp_path_factory.getbasetemp(), text).rows
        assert rows.index.is_unique
        assert not np.isinf(rows["x_px"]).any()

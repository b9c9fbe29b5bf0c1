import gzip

import openpyxl
import pytest

from relgaze.data.ratings import read_ratings
from relgaze.errors import InputError, InputWarning

ROWS = [["007", "NA", 3.5], ["Zoë", "0042", 1.0]]
PLAIN = "user,item,rating\n007,NA,3.5\nZoë,0042,1\n"


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        path = tmp_path / "ratings.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_ratings(path, **options)

    return read


def rows(table):
    return table[["user", "item", "rating"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "contents",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(PLAIN.encode("utf-16"), id="utf-16"),
        pytest.param(gzip.compress(PLAIN.encode("cp1252")), id="gzip of windows-1252"),
        pytest.param("Pilot\n\nRating;movieId;userId\r\n3,5;NA;007\r\n1;0042;Zoë", id="excel"),
        pytest.param("007::NA::3.5::1365029107\nZoë::0042::1::1365029108\n", id="double colons"),
        pytest.param("item::user::rating\nNA::007::3.5\n0042::Zoë::1\n", id="named colons"),
    ],
)
def test_forms_of_one_table(read, contents):
    assert rows(read(contents)) == ROWS


@pytest.mark.parametrize(
    "contents",
    [
        "007,NA,3.5\nZoë,0042,1\n",
        "Our pilot\n007;NA;3,5\nZoë;0042;1\n",
        "007\tNA\t3.5\t881250949\nZoë\t0042\t1\t881250950\n",
    ],
)
def test_without_a_header_the_order_is_stated(read, contents):
    with pytest.warns(InputWarning, match="taken as user, item, rating"):
        assert rows(read(contents)) == ROWS


def test_a_workbook_keeps_ids_as_shown_and_ratings_unrounded(tmp_path):
    book = openpyxl.Workbook()
    for row in ["Pilot"], ["User ID", "Item", "Score", "note"], [7, "NA", 3.5, "x"], ROWS[1]:
        book.active.append(row)
    book.active["A3"].number_format, book.active["C3"].number_format = "000", "0"
    book.save(path := tmp_path / "ratings.xlsx")
    table = read_ratings(path)
    assert (rows(table), table["note"][0]) == (ROWS, "x")
    book.active["C4"] = None
    book.save(path)
    with pytest.raises(InputError, match="line 4, column Score: the cell is empty"):
        read_ratings(path)


def test_truth_values_are_ratings(read):
    assert list(read("user,item,liked\na,x,True\na,y,False\n")["rating"]) == [1, 0]


def test_names_that_differ_in_case_stay_apart_with_a_warning(read):
    with pytest.warns(InputWarning, match="line 4: 'ZOË' and 'Zoë' were taken for two users"):
        assert len(read(PLAIN + "ZOË,0042,2\n")) == 3


def test_a_duplicate_is_dropped(read):
    with pytest.warns(InputWarning, match="line 4, which repeats line 2"):
        assert rows(read(PLAIN + "007,NA,3.50\n")) == ROWS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "has no ratings"),
        (PLAIN + "007,NA,2\n", "lines 2 and 4: user '007' rates item 'NA' both 3.5 and 2"),
        (PLAIN + "a,b,\n", "line 4, column rating: the cell is empty"),
        (PLAIN + ",b,1\n", "line 4, column user: the cell is empty"),
        (PLAIN + "a,b,good\n", "line 4, column rating: 'good' is not a number"),
        (PLAIN + "a,b,NA\n", "line 4, column rating: 'NA' is not a number"),
        (PLAIN + "a,b,6\n", "line 4, column rating: 6 is off the scale from 1 to 5"),
        ("who,item,rating\na,b,1\n", "lacks user"),
        ("a,b,3,5\n", "no header"),
        ("0,1,2\na,b,3\n", "may be a header"),
        ("".join(f"u,{n % 5},{n}\n" for n in range(30)), "either of two columns"),
        ("a::b::1\na:x:b::2\n", "line 2.*single colon"),
    ],
)
def test_faults_are_named(read, contents, message):
    with pytest.raises(InputError, match=message):
        read(contents, scale=(1, 5))


def test_movietweetings_is_read_as_a_plain_split_reads_it(shared_data):
    path = shared_data / "movietweetings" / "ratings.dat"
    cells = [line.split("::") for line in path.read_text().splitlines()]
    table = read_ratings(path, scale=(0, 10))
    assert table.to_numpy().tolist() == [[u, i, float(r), time] for u, i, r, time in cells]

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.readers.plain import read_words


def test_text_cannot_become_a_spreadsheet_formula(tmp_path):
    table = pd.DataFrame({"item": ["=1+1", "@a", "-1", "-a", None, "é", "-"], "=n": -3.0})
    write_csv(table.astype({"item": "category"}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert lines == ["item,'=n", "'=1+1,-3", "'@a,-3", "-1,-3", "'-a,-3", ",-3", "é,-3", "-,-3"]


def test_what_is_written_is_read_back_the_same(tmp_path):
    texts = [
        "=1+1",
        "'=1+1",
        "''-a",
        "'tis",
        "'",
        "'-",
        "-",
        "NA",
        "007",
        '"Hi,',
        'so"',
        "",
        "a\nb",
    ]
    words = pd.DataFrame({"trial": "+x", "word": range(len(texts)), "text": texts})
    words = words.assign(left=0.1 + 0.2, top=1.234, right=5.0, bottom=1e18, **{"=note": "-1e5"})
    write_csv(words, tmp_path / "words.csv")
    pd.testing.assert_frame_equal(read_words(tmp_path / "words.csv"), words, check_exact=True)


def test_a_nul_is_shown_and_does_not_cut_the_text(tmp_path):
    write_csv(pd.DataFrame({"note": ["before\0after"]}), tmp_path / "notes.csv")
    assert pd.read_csv(tmp_path / "notes.csv")["note"].tolist() == ["before␀after"]

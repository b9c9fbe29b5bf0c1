import csv
import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES, VISIT_FEATURES
from relgaze.data.pascal import read_pascal
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")


def as_csv(rows, **options):
    return rows.to_csv(**{"index": False, "lineterminator": "\n", **options})


def as_arff(rows, **options):
    attributes = "".join(
        f"@ATTRIBUTE '{name}' {'{0,1,2}' if name == 'label' else 'numeric'}\n" for name in rows
    )
    data = as_csv(rows, header=False, na_rep="?", quotechar="'", **options)
    return f"% The reader's {' '.join(rows)}\n@relation eyes\n\n{attributes}\n@DATA\n%\n{data}%\n"


def as_dat(rows, **options):
    return as_csv(rows, sep=" ", na_rep="NaN", **options)


FORMS = {
    "dat": as_dat,
    "dat without a header": lambda rows: as_dat(rows, header=False),
    "dat with a # header": lambda rows: "# " + as_dat(rows),
    "dat with a % header": lambda rows: "% Eye movements\n%" + as_dat(rows),
    "dat with the challenge's names": lambda rows: as_dat(
        rows.rename(columns={"lineNo": "#line", "assgNo": "#assg"})
    ),
    "dat from Matlab": lambda rows: as_dat(rows.astype(float), header=False, float_format="%.7e"),
    "dat aligned": lambda rows: rows.to_string(index=False),
    "csv without a header": lambda rows: as_csv(rows, header=False),
    "csv with an index": lambda rows: as_csv(rows, index=True),
    "csv with decimal commas": lambda rows: as_csv(rows, sep=";", decimal=","),
    "the same without a header": lambda rows: as_csv(rows, sep=";", decimal=",", header=False),
    "rows shuffled": lambda rows: as_csv(rows.sample(frac=1, random_state=0)),
    "columns reversed": lambda rows: as_csv(rows.iloc[:, ::-1]),
    "arff": as_arff,
    "arff with quoted values": lambda rows: as_arff(rows, quoting=csv.QUOTE_ALL),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, pack=bytes):
        path = tmp_path / "table.txt"
        path.write_bytes(pack(text.encode("utf-8")))
        return read_pascal(path)

    return read_text


def test_columns_get_their_shared_names(read, invented):
    visits = read(as_csv(invented))
    assert set(visits) == {*INDEX_COLUMNS, *POSITION_NAMES, *VISIT_FEATURE_NAMES}
    for feature in VISIT_FEATURES:
        assert visits[feature.name].tolist() == invented[feature.pascal_name].tolist()
    assert visits["label"].tolist() == ["IRC"[code] for code in invented["label"]]
    assert visits["word_in_sentence"].tolist() == invented["wordNo"].tolist()
    assert visits.iloc[-1][list(INDEX_COLUMNS[:5])].tolist() == ["3", "8", "24", 10, 10]


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_visits(read, invented, write, has_labels):
    rows = invented if has_labels else invented.drop(columns="label")
    pd.testing.assert_frame_equal(read(write(rows), gzip.compress), read(as_csv(rows)))


@pytest.mark.parametrize("write", [as_csv, as_arff, as_dat])
def test_labels_and_features_may_be_missing(read, invented, write):
    is_hidden = invented["assgNo"] > 6
    visits = read(write(invented.assign(label=invented["label"].mask(is_hidden), fixcount=np.nan)))
    assert visits["label"].isna().tolist() == is_hidden.tolist()
    assert visits["fixation_count"].isna().all()
    assert visits["item"].notna().all()


def test_a_misspelt_label_heading_is_pointed_out(read, invented):
    with pytest.warns(InputWarning, match="without labels.*'lable'"):
        read(as_csv(invented.rename(columns={"label": "lable"})))


def test_a_first_row_of_missing_values_is_not_taken_for_a_title(read, invented):
    rows = invented.astype(float)
    rows.iloc[0, 2:24] = np.nan
    assert len(read(as_dat(rows, header=False))) == len(rows)


def test_only_zeros_that_mean_none_become_missing(read, invented):
    invented.loc[0, [feature.pascal_name for feature in VISIT_FEATURES]] = 0
    first = read(as_csv(invented)).iloc[0]
    assert set(first.index[first.isna()]) == {
        "previous_fixation_ms",
        "next_fixation_ms",
        "saccade_in_px",
        "saccade_out_px",
        "launch_px",
    }


def test_a_single_trial_has_no_participant_or_item(read, invented):
    visits = read(as_csv(invented[invented["assgNo"] == 1]))
    assert visits[["participant", "item"]].isna().all(axis=None)
    assert len(SequenceBatch.from_table(visits, VISIT_FEATURE_NAMES)) == 10


@pytest.mark.parametrize("write", [as_csv, as_dat])
@pytest.mark.parametrize("lost", [2, 3, 30])
def test_a_row_that_is_cut_off_is_left_out(read, invented, write, lost):
    with pytest.warns(InputWarning, match="line 481: the file is cut off"):
        assert len(read(write(invented)[:-lost])) == 479


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("totalFixDur", "long", "'long' is not a number"),
        ("pupilDiamMax", "inf", "'inf' is infinite"),
        ("landingPos", "1e18", "1e.18 is too large"),
        ("landingPos", "1e300", ".1e300. is beyond"),
        ("meanFixDur", -80, "-80 is negative"),
        ("P1stFixation", 2, "2 is neither 0 nor 1"),
        ("fixcount", 1.5, "1.5 is not a whole number"),
        ("assgNo", "", "the cell is empty"),
        ("titleNo", 0, "0 is less than 1"),
        ("wordNo", 40, "40 is beyond the sentence's last word"),
        ("nWordsInTitle", 40, "40 differs from line 6"),
        ("label", 3, "'3' is not a label"),
        ("label", "C", "'C' differs from line 6, though both are sentence 3 of trial 1"),
        ("lineNo", 2, "2 is also on line 3"),
    ],
)
def test_a_damaged_cell_is_named(read, invented, column, value, problem):
    rows = invented.assign(label=0).astype(object)
    rows.loc[5, column] = value
    with pytest.raises(InputError, match=rf"table\.txt, line 7, column {column}: {problem}"):
        read(as_csv(rows))


@pytest.mark.parametrize(
    ("write", "problem"),
    [
        (lambda rows: "", "is empty"),
        (lambda rows: as_csv(rows[:0]), "no rows of data"),
        (lambda rows: as_csv(rows.drop(columns="regressDur")), "lacks regressDur"),
        (lambda rows: as_arff(rows.drop(columns="assgNo")), "lacks assgNo"),
        (lambda rows: as_arff(rows)[:600], "without an @data line"),
        (lambda rows: "@relation eyes\n@data\n", "lacks lineNo"),
        (lambda rows: as_dat(rows.iloc[:, 3:], header=False), "rows have 25 cells"),
        (lambda rows: "x" + as_dat(rows, header=False), "line 1, column lineNo: 'x1'"),
        (lambda rows: as_dat(rows, header=False)[2:], "line 1: this row has 27 cells"),
        (lambda rows: "time_ms,x,y\n0,1,2\n", "not a PASCAL challenge table"),
    ],
)
def test_a_damaged_table_is_refused(read, invented, write, problem):
    with pytest.raises(InputError, match=rf"table\.txt.*{problem}"):
        read(write(invented))


@pytest.mark.parametrize("write", [as_csv, as_arff, as_dat])
def test_a_file_cut_anywhere_gives_its_first_rows_or_an_error(read, invented, write):
    text = write(invented[:4])
    whole = read(text)[list(VISIT_FEATURE_NAMES)]
    kept = set()
    for end in range(0, len(text), 23):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            try:
                part = read(text[:end])[list(VISIT_FEATURE_NAMES)]
            except InputError:
                continue
        pd.testing.assert_frame_equal(part, whole[: len(part)])
        kept.add(len(part))
    assert kept >= {1, 2, 3}


def test_the_training_set_has_its_published_counts(pascal_csv):
    visits = read_pascal(pascal_csv)
    batch = SequenceBatch.from_table(visits, VISIT_FEATURE_NAMES + POSITION_NAMES)
    assert len(visits) == 10_936
    assert batch.index["label"].value_counts().to_dict() == {"I": 1270, "R": 1058, "C": 336}
    assert visits.groupby("trial").tail(1)["saccade_out_px"].isna().all()

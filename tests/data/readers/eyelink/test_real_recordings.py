import gzip
import importlib.util
import warnings

import numpy as np
import pandas as pd
import pytest

from relgaze.data.readers.eyelink import edf, is_edf, read_asc, read_edf
from relgaze.errors import InputError, InputWarning


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "eyelink"


@pytest.fixture(scope="module")
def read(folder):
    """Each ASC file's recording and warnings."""
    results = {}
    for path in folder.glob("*/*.asc"):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            recording = read_asc(path)
        results[path.relative_to(folder).as_posix()] = recording, [str(w.message) for w in caught]
    return results


def test_every_count_equals_that_made_with_awk(folder, read):
    truth = pd.read_csv(folder / "truth.tsv", sep="\t", dtype={"rate_hz": str})
    assert set(truth["file"]) == set(read)
    for row in truth.itertuples():
        recording, doubts = read[row.file]
        samples, fixations, blocks = recording.samples, recording.fixations, recording.blocks
        found = {
            "samples": len(samples),
            "samples_first_x_missing": samples.filter(like="_x").iloc[:, :1].isna().sum().sum(),
            "efix_L": (fixations["eye"] == "left").sum(),
            "efix_R": (fixations["eye"] == "right").sum(),
            "efix_dur_sum": int((fixations["end_ms"] - fixations["start_ms"]).sum()),
            "eblink_L": (recording.blinks["eye"] == "left").sum(),
            "eblink_R": (recording.blinks["eye"] == "right").sum(),
        }
        assert found == {name: getattr(row, name) for name in found}, row.file
        assert len(blocks) == max(row.start, 1), row.file
        assert len(recording.trials) == max(row.trialid, 1), row.file
        assert any("cut off" in doubt for doubt in doubts) == (row.end < row.start), row.file
        if row.start:
            assert set(blocks["rate_hz"]) == {float(row.rate_hz)}
            assert set(blocks["eyes"]) == {{"L": "left", "R": "right", "LR": "both"}[row.eyes]}
        if row.display_coords != "-":
            edges = row.display_coords.split()[2:]
            assert recording.screen.size_px == tuple(int(edge) + 1 for edge in edges)


@pytest.mark.parametrize(
    ("name", "start", "onset_ms"),
    [
        ("reading_eyetrack/test.asc", ["In", "the"], 5576153),
        ("reading_fix8/001.asc", ["He", "was"], 178217),
        ("reading_pyemread/1950138.asc", ["Alex", "and"], 853364),
    ],
)
def test_reading_recordings_yield_words_for_every_trial(read, name, start, onset_ms):
    recording, doubts = read[name]
    assert not doubts
    assert recording.words["text"][:2].tolist() == start
    assert recording.words["trial"].unique().tolist() == recording.trials["trial"].tolist()
    assert recording.trials["start_ms"][0] == onset_ms


def test_2000_hz_samples_are_half_a_millisecond_apart(read):
    samples = read["cili/mono2000.asc"][0].samples
    assert set(samples.groupby("block")["time_ms"].diff().dropna()) == {0.5}


def test_the_edf_agrees_with_its_asc(folder, read, tmp_path, capfd):
    path = tmp_path / "é è.edf.gz"
    path.write_bytes(gzip.compress((folder / "edf_asc_pair/left_eye.edf").read_bytes(), 1))
    ours, vendors = read_edf(path), read["edf_asc_pair/left_eye.asc"][0]
    assert capfd.readouterr() == ("", "")
    for table in "samples", "fixations", "blinks", "messages", "blocks", "trials", "calibrations":
        pd.testing.assert_frame_equal(
            getattr(ours, table), getattr(vendors, table), check_exact=True, obj=table
        )
    np.testing.assert_allclose(
        ours.saccades.select_dtypes("number"), vendors.saccades.select_dtypes("number"), 0, 0.011
    )
    assert (ours.screen, ours.facts) == (vendors.screen, vendors.facts)


def test_a_cut_off_edf_yields_what_it_holds(folder, read, tmp_path):
    path = tmp_path / "cut.edf"
    path.write_bytes((folder / "edf_asc_pair/left_eye.edf").read_bytes()[:100_001])
    with pytest.warns(InputWarning, match="cut off"):
        x = read_edf(path).samples["left_x"]
    assert len(x) > 3000
    np.testing.assert_array_equal(x, read["edf_asc_pair/left_eye.asc"][0].samples.left_x[: len(x)])


@pytest.fixture
def noise(tmp_path):
    path = tmp_path / "noise.edf"
    path.write_bytes(b"SR_RESEARCH_1000FILE\n" + np.random.default_rng(0).bytes(5000))
    return path


def test_an_edf_of_noise_is_refused(noise):
    assert is_edf(noise)
    with pytest.raises(InputError, match=r"damaged|no samples"):
        read_edf(noise)


def test_a_library_that_takes_too_long_is_stopped(folder, monkeypatch):
    monkeypatch.setattr(edf, "_SECONDS_TO_START", 0.01)
    monkeypatch.setattr(edf, "_SECONDS_A_MEGABYTE", 0)
    with pytest.raises(InputError, match="damaged"):
        read_edf(folder / "edf_asc_pair/left_eye.edf")


def test_the_missing_extra_is_named(noise, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"relgaze\[edf\]"):
        read_edf(noise)

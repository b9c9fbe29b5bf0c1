"""`relgaze plot`, on two readers of the same two screens."""

from pathlib import Path

import pytest
from PIL import Image

from tests.invented_readings import add_session, reading

TRIAL = ("--participant", "007", "--trial", "2")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seed, participant in enumerate(["007", "008"]):
        add_session(folder, participant, reading(seed, item=["a", "b"]))
    return folder


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ((), ">item1w11<"),
        (("--positions", "both"), ">007, trial 2, after line correction<"),
        (("--measure", "fixation_count"), ">Fixation count<"),
        (("--kind", "timeline"), ">samples<"),
        (("--kind", "relevance", "--using", "builtin"), ">R relevant<"),
    ],
)
def test_each_kind_is_written_with_its_text(relgaze, study, options, text):
    ran = relgaze("plot --out a.svg --study", study, *TRIAL, *options)
    assert ran.status == 0, ran.err
    assert text in Path("a.svg").read_text("utf-8")


def test_an_item_s_heat_map_pools_its_readers_at_print_resolution(relgaze, study):
    printed = relgaze("plot", "--study", study, "--item", "b", "--out", "b.PNG", "--json").json()
    assert (printed["kind"], printed["format"]) == ("heatmap", "png")
    assert printed["trials"] == [{"participant": name, "trial": "2"} for name in ("007", "008")]
    with Image.open("b.PNG") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--participant", "007"), "Give both --participant and --trial"),
        ((*TRIAL, "--item", "a"), "or else --item alone"),
        (("--item", "a", "--kind", "timeline"), "--item is for --kind heatmap"),
        ((*TRIAL, "--kind", "heat"), "Did you mean 'heatmap'?"),
        (("--participant", "007", "--trial", "9"), "no trial '9'"),
        ((*TRIAL, "--out", "a.jpg"), "png, svg, pdf"),
    ],
)
def test_a_mistaken_option_writes_nothing(relgaze, study, options, said):
    ran = relgaze("plot --out a.svg --study", study, *options)
    assert ran.status == 2
    assert said in ran.err
    assert not list(Path().glob("a.*"))

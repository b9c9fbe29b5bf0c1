import re
from xml.etree import ElementTree

import pytest

from relgaze.errors import InputError
from relgaze.report.colours import class_styles
from relgaze.report.figures import inline_svg, new_figure, save_figure

NAME = '$\\nonsense_$ <b id="a"> 関連 0.123456'


def figure(title=NAME):
    drawn = new_figure(2, 2)
    drawn.add_subplot(title=title).plot([1, 2], "o")
    return drawn


def test_users_text_stays_text():
    svg = ElementTree.fromstring(inline_svg(figure(), NAME))
    assert NAME in svg.itertext()
    assert svg.get("aria-label") == NAME


def test_two_figures_on_a_page_share_no_id_and_no_style():
    pair = [inline_svg(figure(title)) for title in "ab"]
    ids = [set(re.findall(r' id="([^"]+)"', svg)) for svg in pair]
    assert not ids[0] & ids[1]
    assert set(re.findall(r'(?:href="|url\()#([^")]+)', pair[0])) == ids[0] != set()
    assert "<style" not in pair[0]
    assert pair[0] == inline_svg(figure("a"))


def test_each_class_has_its_own_style():
    assert class_styles("RI")["R"] == class_styles("CRI")["R"]
    assert len(set(class_styles(map(str, range(50))).values())) == 50


def test_the_suffix_decides_the_format(tmp_path):
    save_figure(figure("a"), tmp_path / "a.PNG")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="png, svg, pdf"):
        save_figure(figure("a"), tmp_path / "a.doc")

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw
from pydantic import ValidationError

from relgaze.errors import InputError
from relgaze.stimuli import fonts
from relgaze.stimuli.layout import font_size, lay_out_list
from relgaze.stimuli.pages import draw_boxes, draw_preview, draw_text, draw_trial, require_drawable
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Line, PlannedTrial

SIZE = (1024, 768)
STYLE = PageStyle(background="white")
TEXTS = [
    "jiffy Ångström f j ƒ 2*3*4 <b>Ελλάδα</b> Jÿ",
    "A sentence of about eighty characters has to fit on every screen that labs use.",
    "«\xa0Quoi ? » Rien.",
]


def trial_of(texts):
    return PlannedTrial("q1", "", tuple(Line(20 - at, text, "I") for at, text in enumerate(texts)))


def ink_of(image):
    return 255 - np.asarray(image.convert("L"), dtype=np.int32)


def cut(ink, word):
    return ink[int(word.top) : int(word.bottom), int(word.left) : int(word.right)]


@pytest.mark.parametrize(
    ("size", "font"),
    [
        (SIZE, "DejaVuSans.ttf"),
        ((1280, 1024), "DejaVuSerif-Italic.ttf"),
        ((3840, 2160), "DejaVuSans.ttf"),
    ],
)
def test_a_box_holds_all_of_its_words_ink_and_no_other(size, font):
    style = PageStyle(background="white", font=font)
    page = draw_trial(trial_of(TEXTS * 4), size, style)
    ink, em = ink_of(page.image), font_size(size, style)
    assert page.image.size == size
    for word in page.words.itertuples():
        alone = Image.new("L", (20 * em, 4 * em))
        ImageDraw.Draw(alone).text((em, em), word.text, 255, fonts.load_font(style, em))
        assert cut(ink, word).sum() == np.asarray(alone).sum() > 0
        cut(ink, word)[:] = 0
    # What is left is a number beside each line.
    assert not ink[:, int(page.words["left"].min()) :].any()
    assert all(ink[int(w.top) : int(w.bottom)].any() for w in page.words.itertuples())


def test_boxes_tile_the_lines_and_name_their_sentences():
    words = draw_trial(trial_of(TEXTS), SIZE, STYLE).words
    assert list(words["word"]) == list(range(1, len(words) + 1))
    for number, line in words.groupby("line"):
        assert " ".join(line["text"]) == TEXTS[number - 1].replace("\xa0", " ")
        assert list(line["left"][1:]) == list(line["right"][:-1])
        assert set(zip(line["sentence"], line["label"], strict=True)) == {(21 - number, "I")}
    assert list(words["top"].unique()[1:]) == list(words["bottom"].unique()[:-1])
    assert list(words["text"][-2:]) == ["« Quoi ? »", "Rien."]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["far too long " * 200], "lines do not fit.*shorter texts"),
        (["many"] * 30, "30 lines do not fit"),
        (["中"], r"no U\+4E2D"),
    ],
)
def test_what_would_be_drawn_wrongly_is_refused(texts, cause):
    with pytest.raises(InputError, match=f"Item q1.*{cause}"):
        draw_trial(trial_of(texts), SIZE, STYLE)


def test_prompts_are_tried_before_a_session_too():
    with pytest.raises(InputError, match=r"no U\+4E2D"):
        require_drawable([replace(trial_of(TEXTS), prompt="中?")], SIZE, STYLE)


def test_missing_glyphs_are_those_that_the_fonts_own_table_lacks():
    with TTFont(fonts.font_path(STYLE)) as file:
        known = file.getBestCmap()
    text = "".join(chr(code) for code in range(0x21, 0x3000, 11) if not chr(code).isspace())
    lacking = [each for each in text if ord(each) not in known]
    # A direction mark needs no glyph.
    lacking.remove("\u2066")
    assert fonts.missing_glyphs(fonts.load_font(STYLE, 19), text) == lacking != []


@pytest.mark.parametrize("text", ["Read these words. " * 40, "x" * 400])
def test_prose_is_wrapped_within_the_margins_and_loses_nothing(text):
    page = draw_text(text, SIZE, STYLE)
    ink = ink_of(page.image)
    assert page.words.empty
    assert ink[39:-39, 52:-52].sum() == ink.sum()
    once = ink_of(draw_text(text[: len(text) // 40], SIZE, STYLE).image)
    assert ink.sum() == pytest.approx(40 * once.sum(), rel=0.02)
    with pytest.raises(InputError, match="Shorten it"):
        draw_text(text * 10, SIZE, STYLE)


def test_prose_keeps_wide_gaps():
    close, wide = (ink_of(draw_text(text, SIZE, STYLE).image) for text in ("a b", "a     b"))
    assert np.ptp(wide.nonzero()[1]) > np.ptp(close.nonzero()[1]) + 20


def test_given_boxes_get_their_words():
    rows = [("Wide", 50, 50, 300, 90), ("narrowly", 300, 50, 340, 90), (None, 0, 0, 9, 9)]
    words = pd.DataFrame(rows, columns=["text", "left", "top", "right", "bottom"])
    page = draw_boxes(words, SIZE, STYLE)
    ink = ink_of(page.image)
    inside = [cut(ink, word).sum() for word in page.words.itertuples()]
    assert [each > 0 for each in inside] == [True, True, False]
    assert sum(inside) == ink.sum()
    for blank in (words[2:], pd.DataFrame()):
        assert not ink_of(draw_boxes(blank, SIZE, STYLE).image).any()


def test_a_preview_is_the_screen():
    style = PageStyle(background="navy", text_color="#ffee00")
    preview = draw_preview(lay_out_list(TEXTS, SIZE, style), SIZE, style)
    assert preview.convert("RGB") == draw_trial(trial_of(TEXTS), SIZE, style).image


def test_a_font_is_found_in_the_study_and_never_replaced(tmp_path):
    style = PageStyle(font="lab.ttf")
    with pytest.raises(InputError, match=r"no font file lab\.ttf"):
        draw_text("a", SIZE, style.in_study(tmp_path))
    serif = PageStyle(font="DejaVuSerif.ttf")
    shutil.copy(fonts.font_path(serif), tmp_path / "lab.ttf")
    assert draw_text("a", SIZE, style.in_study(tmp_path)).image == draw_text("a", SIZE, serif).image
    (tmp_path / "DejaVuSans.ttf").write_bytes(b"damaged")
    with pytest.raises(InputError, match="Cannot read the font"):
        draw_text("a", SIZE, PageStyle().in_study(tmp_path))


@pytest.mark.parametrize("colors", [{"background": "greyish"}, {"background": "black"}])
def test_colors_must_be_known_and_differ(colors):
    with pytest.raises(ValidationError):
        PageStyle(**colors)

"""The texts are model-written."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from relgaze.errors import InputWarning
from relgaze.stimuli import fonts
from relgaze.stimuli.obstacles import unsegmented
from relgaze.stimuli.pages import draw_trial, marked, require_drawable, sentence_at
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Line, PlannedTrial
from relgaze.stimuli.words import Span, words_of

SIZE = (640, 400)
FALLBACKS = (
    "/usr/share/fonts/opentype/ipafont-gothic/ipag.ttf",
    "/usr/share/fonts/truetype/tlwg/Loma.ttf",
)
STYLE = PageStyle(background="white", font_size_px=16)
TEXTS = {
    "latin": "Giant pandas live almost entirely on bamboo, and eat for half the day.",
    "hebrew": "למדתי Python (3.10) בשנת 2020 עם חברים טובים מאוד.",
    "arabic": "السلام عليكم، قرأت 25 كتابا عن لغة Python هذا العام.",
    "japanese": "パンダ|は|毎日|「竹」|を|たくさん|食べ|ます|。".replace("|", "\u200b"),
    "thai": "แพนด้า|กิน|ไม้ไผ่|ที่|ป่า|ทุก|วัน".replace("|", "\u200b"),
}


def style_for(script):
    if script not in ("japanese", "thai"):
        return STYLE
    if not all(Path(each).is_file() for each in FALLBACKS):
        pytest.skip("needs fonts-ipafont-gothic and fonts-tlwg-loma-ttf")
    return STYLE.model_copy(update={"fallback_fonts": FALLBACKS})


def trial_of(text, layout, count=1, **more):
    lines = tuple(Line(10 + at, text, "I", text[:12], "a.example") for at in range(count))
    return PlannedTrial("q", text[:12], lines, layout=layout, **more)


@pytest.mark.parametrize("layout", ["list", "passage", "results"])
@pytest.mark.parametrize("script", TEXTS)
def test_all_ink_lies_in_boxes_that_do_not_overlap(script, layout):
    page = draw_trial(trial_of(" ".join([TEXTS[script]] * 3), layout, 3), SIZE, style_for(script))
    ink = np.asarray(page.image.convert("L")) < 255
    cover = np.zeros(ink.shape, int)
    for word in page.words.itertuples():
        box = np.s_[int(word.top) : int(word.bottom), int(word.left) : int(word.right)]
        assert ink[box].any()
        cover[box] += 1
    assert cover.max() == 1
    # A list's numbers stand beside its boxes.
    among = slice(int(page.words["left"].min()), int(page.words["right"].max()))
    assert not (ink & (cover == 0))[:, among if layout == "list" else slice(None)].any()


def test_a_long_passage_goes_on_under_its_prompt_and_loses_nothing():
    page = draw_trial(trial_of(TEXTS["latin"], "passage", 12, keeps_prompt=True), SIZE, STYLE)
    assert page.n_screens > 1
    body = page.words.dropna(subset="sentence")
    assert " ".join(body["text"]) == " ".join([TEXTS["latin"]] * 12)
    for at in range(page.n_screens):
        words = page.screen(at).words
        assert list(words.loc[words["region"] == "prompt", "text"]) == ["Giant", "pandas"]


def test_line_breaks_are_kept():
    words = draw_trial(trial_of("a b\nc", "passage", 2), SIZE, STYLE).words
    assert list(words["line"]) == [1, 1, 2, 2, 2, 3]


def test_a_result_is_never_split():
    words = draw_trial(trial_of(TEXTS["latin"] * 2, "results", 7), SIZE, STYLE).words
    screens = (words["top"] // SIZE[1]).groupby(words["sentence"])
    assert set(screens.nunique()) == {1}
    assert screens.max().max() > 0


def test_hebrew_is_numbered_in_reading_order_around_latin_words():
    words = draw_trial(trial_of("אני גר New York היום", "list"), SIZE, STYLE).words
    assert list(words["text"]) == ["אני", "גר", "New", "York", "היום"]
    assert list(words.sort_values("left")["word"]) == [5, 3, 4, 2, 1]


def test_separators_take_no_width_and_no_line_begins_with_a_full_stop():
    style = style_for("japanese")
    parted, whole = (
        draw_trial(trial_of(text, "passage"), SIZE, style) for text in ("毎日\u200b竹", "毎日竹")
    )
    assert parted.image == whole.image
    words = draw_trial(trial_of("竹\u200b竹\u200b竹\u200b。", "passage", 60), SIZE, style).words
    assert set(words.groupby("line")["text"].first()) == {"竹"}


def test_only_an_unsegmented_sentence_is_warned_of():
    for text in TEXTS.values():
        assert not unsegmented(trial_of(text, "list"))
        assert bool(unsegmented(trial_of(text.replace("\u200b", ""), "list"))) == ("\u200b" in text)
    with pytest.warns(InputWarning, match=r"Item q.*U\+200B"):
        require_drawable([trial_of("毎日竹を食べます。", "list")], SIZE, style_for("japanese"))


@pytest.mark.skipif(not features.check("raqm"), reason="needs libfribidi0")
@pytest.mark.parametrize("word", ["السلام", "عليكم", "שלום"])
def test_shaping_agrees_with_pillows_raqm(word):
    peer = ImageFont.truetype(fonts.font_path(STYLE), 100, layout_engine=ImageFont.Layout.RAQM)
    theirs, ours = Image.new("L", (500, 200)), Image.new("L", (500, 200))
    ImageDraw.Draw(theirs).text((50, 130), word, 255, peer, anchor="ls")
    ink = fonts.render(fonts.load_font(STYLE, 100), word, True)
    ours.paste(ink.mask, (50 + ink.left, 130 + ink.top))
    assert np.corrcoef(np.ravel(theirs), np.ravel(ours))[0, 1] > 0.9


def test_a_click_finds_the_sentence_that_is_marked():
    trial = trial_of("Two words.", "passage", 3)
    page = draw_trial(trial, SIZE, STYLE)
    changed = np.asarray(marked(page, trial, [11], STYLE).image) != np.asarray(page.image)
    ys, xs, _ = changed.nonzero()
    assert {sentence_at(page, x, y) for x in (xs.min(), xs.max()) for y in ys[[0, -1]]} == {11}
    assert sentence_at(page, xs.max() + 1, ys[0]) == 12
    assert sentence_at(page, 0, 0) is None


def test_a_segmenters_plain_spaces_take_no_width_in_chinese():
    def spacing(text):
        return [(word.text, word.is_spaced) for word in words_of([Span(text)])]

    assert spacing("大 熊猫 吃 竹子 。") == spacing("大\u200b熊猫\u200b吃\u200b竹子\u200b。")
    assert spacing("我 用 Python 写")[:2] == [("我", False), ("用", True)]

"""The plots, against tables small enough to check by eye."""

import io
import pickle
import re
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from relgaze import InputError, InputWarning, Trial, plot
from relgaze.data.screen import Screen
from relgaze.report.colours import class_styles

LINES = ["The cat sat", "Dogs bark loudly", "It costs $5$"]
PREDICTIONS = pd.DataFrame(
    {"participant": "P1", "trial": "7", "sentence": [1, 2], "p_R": [0.8, 0.3], "p_I": [0.2, 0.7]}
)
PLOTS = [plot.scanpath, plot.heatmap, plot.timeline, plot.relevance]
WITH_TEXT = [plot.scanpath, plot.heatmap, plot.relevance]
SCRIPTS = ["שלום עולם", "مرحبا 日本語", "a\x01<b> \\frac{ \U0010fffd"]


def trial_of(lines=LINES, times=None, **facts):
    """Letters are 20 px wide, and lines 60 px apart. The third fixation got no line."""
    rows = []
    for line, text in enumerate(lines, start=1):
        left = 100
        for word in text.split(" "):
            right = left + 20 * (len(word) + 1)
            rows.append((word, left, 40 + 60 * line, right, 100 + 60 * line, line, line))
            left = right
    columns = ["text", "left", "top", "right", "bottom", "line", "sentence"]
    words = pd.DataFrame(rows, columns=columns).assign(unreliable=False)
    words["total_time_ms"] = words["text"].map(times or {"cat": 100, "bark": 400}).astype(float)
    words["fixated"] = words["total_time_ms"].notna()
    fixations = pd.DataFrame(
        {
            "start_ms": [1000, 1150, 1400, 1600],
            "end_ms": [1100, 1350, 1500, 2000],
            "x": [120.0, 220, 300, 250],
            "y": [140.0, 145, 300, 170],
            "line": pd.array([1, 1, None, 2], "Int64"),
            "corrected_y": [130, 130, np.nan, 190],
            "shift_x": 5.0,
        }
    )
    numbers = np.arange(len(lines)) + 1
    sentences = pd.DataFrame({"sentence": numbers, "line": numbers, "text": lines, "label": "I"})
    sentences["fixated"] = numbers < 3
    tables = fixations, words, sentences
    facts = {"item": "pets", **facts}
    return Trial("P1", "7", facts, *tables, Screen(), _predict=lambda model: PREDICTIONS)


def drawn(axes, label):
    (artist,) = [each for each in axes.get_children() if each.get_label() == label]
    return artist


def saved(figure, kind):
    figure.savefig(content := io.BytesIO(), format=kind)
    return content.getvalue()


def svg_texts(figure):
    tree = ElementTree.fromstring(saved(figure, "svg"))
    return [each.text for each in tree.iter("{http://www.w3.org/2000/svg}text")]


def test_a_scanpath_shows_the_places_before_and_after_correction():
    before, after = plot.scanpath(trial_of(), positions="both").axes
    recorded = [[120, 140], [220, 145], [300, 300], [250, 170]]
    assert drawn(before, "fixations").get_offsets().tolist() == recorded
    assert drawn(after, "fixations").get_offsets().tolist() == [[125, 130], [225, 130], [255, 190]]
    assert drawn(after, "discarded").get_xydata().tolist() == [[300, 300]]
    arc, sweep = drawn(after, "saccades").get_segments()
    assert arc[[0, -1]].tolist() == [[125, 130], [225, 130]]
    assert (arc[1:-1, 1] < 130).all()
    assert sweep.tolist() == [[225, 130], [255, 190]]
    assert before.yaxis_inverted()


def test_a_fixation_s_area_is_in_proportion_to_its_duration():
    figure = plot.scanpath(trial_of())
    figure.draw_without_rendering()
    areas = np.abs(np.linalg.det(drawn(figure.axes[0], "fixations").get_transforms()))
    assert areas / areas[0] == pytest.approx([1, 2, 1, 4])


def test_a_document_that_scrolled_is_drawn_in_its_own_pixels():
    trial = trial_of()
    trial.fixations["scroll_y"] = [0, 0, 10, 50]
    discs = drawn(plot.scanpath(trial).axes[0], "fixations")
    assert discs.get_offsets()[:, 1].tolist() == [140, 145, 310, 220]
    bars = drawn(plot.timeline(trial).axes[1], "fixations")
    assert [bar[0, 1] for bar in bars.get_segments()] == [140, 145, 310, 220]


def test_a_far_fixation_is_counted_and_does_not_shrink_the_text():
    trial = trial_of()
    trial.fixations.loc[2, "x"] = 5000
    (axes,) = plot.scanpath(trial).axes
    assert axes.get_xlim()[1] < 500
    assert axes.get_xlabel() == "Outside the picture: 1 fixation."


@pytest.mark.parametrize("width_in", [3, 12])
def test_each_word_fills_its_box_at_any_size_of_figure(width_in):
    trial = trial_of()
    figure = plot.scanpath(trial)
    figure.set_size_inches(width_in, width_in)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    texts = {text.get_text(): text for text in axes.texts}
    for word in trial.words.itertuples():
        ink = texts[word.text].get_window_extent().transformed(axes.transData.inverted())
        assert word.left < ink.xmin < ink.xmax < word.right
        assert word.top < ink.ymin < ink.ymax < word.bottom
        assert ink.width == pytest.approx(20 * len(word.text), rel=0.1)


def shades(figure, measure="total_time_ms"):
    return np.ma.filled(drawn(figure.axes[0], measure).get_array(), np.nan)


def test_a_heat_map_averages_each_word_however_its_readers_lines_were_shuffled():
    readers = trial_of(), trial_of(LINES[::-1], {"cat": 300, "It": 50})
    nan = np.nan
    figure = plot.heatmap(readers)
    np.testing.assert_array_equal(shades(figure), [nan, 200, nan, nan, 400, nan, 50, nan, nan])
    assert "Mean total time (ms)" in svg_texts(figure)
    box = drawn(figure.axes[0], "total_time_ms").get_paths()[1].get_extents()
    assert box.extents.tolist() == [180, 100, 260, 160]
    shares = shades(plot.heatmap(readers, measure="fixated"), "fixated")
    assert shares.tolist() == [0, 1, 0, 0, 0.5, 0, 0.5, 0, 0]


def test_a_reader_of_another_text_counts_only_where_it_is_the_same():
    other = trial_of(["A cat ran", *LINES[1:]], {"cat": 900, "bark": 200})
    with pytest.warns(InputWarning, match="text of 1 trial differs"):
        figure = plot.heatmap([trial_of(), other])
    assert shades(figure)[[1, 4]].tolist() == [100, 300]


def test_noisy_gaze_is_said_to_be_unreliable_and_shows_its_samples():
    samples = pd.DataFrame({"time_ms": [0, 40], "x": [150, 160], "y": [150, 200]})
    noisy = replace(trial_of(), _samples=lambda: samples)
    noisy.words["unreliable"] = True
    assert "in 1 of 2 trials" in " ".join(svg_texts(plot.heatmap([trial_of(), noisy])))
    (axes,) = plot.scanpath(noisy).axes
    assert "unreliable" in axes.get_xlabel()
    assert drawn(axes, "samples").get_offsets().tolist() == [[150, 150], [160, 200]]


def test_a_timeline_has_the_samples_and_a_bar_for_each_fixation():
    samples = pd.DataFrame({"time_ms": [900, 1000, 1100], "x": [110, np.nan, 121], "y": 140})
    across = plot.timeline(replace(trial_of(), _samples=lambda: samples)).axes[0]
    np.testing.assert_allclose(
        drawn(across, "samples").get_xydata(), [[0, 110], [0.1, np.nan], [0.2, 121]]
    )
    np.testing.assert_allclose(
        drawn(across, "fixations").get_segments()[3], [[0.7, 250], [1.1, 250]]
    )
    both = Figure().subplots()
    plot.timeline(trial_of(), both)
    np.testing.assert_allclose(
        drawn(both, "fixations, y").get_segments()[3], [[0.6, 170], [1, 170]]
    )


def test_each_sentence_has_its_own_probabilities_beside_it():
    trial = trial_of()
    trial.sentences["line"] = [3, 1, 2]
    others = PREDICTIONS.assign(participant="P2", p_R=0.0, p_I=1.0)
    (axes,) = plot.relevance(trial, predictions=pd.concat([others, PREDICTIONS])).axes
    y = {text.get_text(): text.get_position()[1] for text in axes.texts}
    assert y[LINES[1]] < y[LINES[2]] < y[LINES[0]]
    assert y["not looked at"] == pytest.approx(y[LINES[2]], abs=0.1)
    for text, relevant in zip(LINES, [0.8, 0.3], strict=False):
        bars = [bar for bar in axes.patches if 0 < y[text] - bar.get_y() < bar.get_height()]
        widths = {to_hex(bar.get_facecolor()): bar.get_width() for bar in bars}
        share = widths[class_styles("IR")["R"].colour] / sum(widths.values())
        assert share == pytest.approx(relevant)
        assert y[f"R: {relevant:.0%}"] == pytest.approx(y[text], abs=0.1)


def test_the_model_is_passed_on_and_may_judge_the_whole_screen():
    whole = {"own.json": PREDICTIONS[:1].assign(sentence=np.nan)}
    figure = plot.relevance(replace(trial_of(), _predict=whole.get), model="own.json")
    assert {"The whole screen", "R: 80%"} <= set(svg_texts(figure))


def test_paragraphs_without_words_are_named_by_their_lines():
    trial = trial_of(["", "", ""])
    trial.words["sentence"] = [1, 1, 2]
    trial = replace(trial, sentences=trial.sentences[:2])
    assert {"Lines 1 to 2", "Line 3"} <= set(svg_texts(plot.relevance(trial)))


@pytest.mark.parametrize("draw", PLOTS)
@pytest.mark.parametrize("has_own_axes", [False, True])
def test_text_stays_text_and_the_user_s_settings_stay_theirs(draw, has_own_axes):
    with matplotlib.rc_context({"svg.fonttype": "path", "pdf.fonttype": 3}):
        settings = dict(dict.items(matplotlib.rcParams))
        own = Figure()
        trial = replace(trial_of(source="simulated"), participant="$a_1$")
        figure = draw(trial, own.subfigures(1, 2)[0].subplots() if has_own_axes else None)
        assert (figure is own) == has_own_axes
        texts, pdf = " ".join(svg_texts(figure)), saved(figure, "pdf")
        assert dict(dict.items(matplotlib.rcParams)) == settings
    assert "$a_1$, trial 7 (simulated gaze)" in texts
    assert draw is plot.timeline or "$5$" in texts
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


def test_a_pdf_of_many_pages_keeps_one_kind_of_font():
    with matplotlib.rc_context({"pdf.compression": 0}), PdfPages(content := io.BytesIO()) as pages:
        pages.savefig(plot.scanpath(trial_of()))
    assert b"/Type3" in content.getvalue()
    # Text that was encoded for the other kind would have two bytes a letter.
    assert re.search(rb"\(c(\)[-\d. ]+\()?a(\)[-\d. ]+\()?t\)", content.getvalue())


@pytest.mark.parametrize("draw", WITH_TEXT)
def test_any_script_is_kept_with_one_warning_for_what_no_font_has(draw):
    trial = trial_of(SCRIPTS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        figure = draw(trial)
        texts = " ".join(svg_texts(figure))
        assert figure._repr_png_().startswith(b"\x89PNG")
    (warning,) = [each for each in caught if issubclass(each.category, UserWarning)]
    assert "No installed font has" in str(warning.message)
    assert warning.filename == __file__
    assert all(word in texts for word in ["שלום", "مرحبا", "日本語", "a <b>", "\\frac{"])


def test_any_script_is_saved_as_pdf_with_no_further_warning():
    # They share a figure, since embedding the font of placeholders takes a second.
    figure = Figure((8, 12))
    for draw, axes in zip(WITH_TEXT, figure.subplots(3), strict=True):
        with pytest.warns(InputWarning, match="No installed font has"):
            draw(trial_of(SCRIPTS), axes)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert saved(figure, "pdf").startswith(b"%PDF")


def test_a_figure_is_unknown_to_pyplot_and_can_be_pickled():
    figure = plot.heatmap(trial_of())
    assert figure.canvas.manager is None
    assert "loudly" in svg_texts(pickle.loads(pickle.dumps(figure)))


def test_a_trial_may_lack_fixations_or_words():
    unseen = replace(trial_of(times={"": 0}), fixations=pd.DataFrame())
    assert "This trial has no fixations." in svg_texts(plot.scanpath(unseen))
    assert "P1, trial 7: no fixations" in svg_texts(plot.timeline(unseen))
    assert "White words have no value." in svg_texts(plot.heatmap(unseen))
    fixations = trial_of().fixations[["start_ms", "end_ms", "x", "y"]]
    bare = Trial("P1", "7", {}, fixations, pd.DataFrame(), pd.DataFrame(), Screen())
    (axes,) = plot.scanpath(bare, positions="corrected").axes
    assert drawn(axes, "fixations").get_offsets().tolist() == fixations[["x", "y"]].values.tolist()
    assert "drawn as recorded" in axes.get_xlabel()
    assert len(drawn(plot.timeline(bare).axes[0], "fixations").get_segments()) == 4
    for draw, lacking in (plot.heatmap, "word boxes"), (plot.relevance, "sentences"):
        with pytest.raises(InputError, match=f"P1, trial 7 has no {lacking}"):
            draw(bare)


@pytest.mark.parametrize(
    ("draw", "arguments", "said"),
    [
        (plot.timeline, {"trial": "7"}, "`trial` must be a Trial"),
        (plot.scanpath, {"positions": "corected"}, "`positions` 'corected'. Did you mean"),
        (plot.scanpath, {"positions": "both", "ax": Figure().subplots()}, "`ax` must be 2"),
        (plot.relevance, {"ax": "builtin"}, "`ax` must be 1"),
        (plot.heatmap, {"measure": "text"}, "`measure` 'text'.* total_time_ms, fixated"),
        (plot.heatmap, {"vmax": 0}, "`vmax` is 0"),
        (plot.heatmap, {"trial": []}, "`trial` holds no trials"),
        (plot.heatmap, {"trial": [trial_of(), trial_of(item="b")]}, "different items"),
        (plot.relevance, {"predictions": "p.csv"}, "`predictions` must be a DataFrame"),
        (plot.relevance, {"predictions": PREDICTIONS.assign(trial="8")}, "has no row"),
        (plot.relevance, {"predictions": pd.concat([PREDICTIONS] * 2)}, "several rows"),
    ],
)
def test_a_mistaken_argument_is_named(draw, arguments, said):
    with pytest.raises(InputError, match=said):
        draw(**{"trial": trial_of(), **arguments})

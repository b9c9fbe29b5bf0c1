import base64
import io
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pandas as pd
import pytest
from PIL import Image

from relgaze.report import Contents, ModelResults, write_report

IDS = {"participant": "P01", "session": 1}
SCREEN = Image.new("RGB", (1000, 600), "white")
SCREEN.paste("black", (200, 120, 280, 140))


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("meta", "link", "input"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def text(element):
    return " ".join(" ".join(element.itertext()).split())


def rows(table):
    return [[text(cell) for cell in row] for row in table.findall("tbody/tr")]


def circles(page):
    drawn = page.findall(".//figure//circle")
    return [tuple(int(each.get(name)) for name in ("cx", "cy", "r")) for each in drawn]


@pytest.fixture
def render(tmp_path):
    def render(contents, **changes):
        write_report(replace(contents, **changes), tmp_path / "report" / "index.html")
        parser = Parser()
        parser.feed((tmp_path / "report" / "index.html").read_text(encoding="utf-8"))
        return parser.tree.close()

    return render


@pytest.fixture
def contents():
    """Trial 1 shows sentences 3, 1 and 2 from the top, of which the last is not looked at."""
    trials = pd.DataFrame(
        {
            "trial": ["practice-1", "1", "2", "3"],
            "status": ["practice", "complete", "complete", "skipped"],
            "prompt": ["Ready?", "Who purrs?", "Who barks?", "Who moos?"],
            "screen": [None, "a", None, None],
            "correct": [False, True, False, None],
            "duration_ms": [9000, 1000, 3000, None],
            "data_loss": [0.9, 0.5, 0.1, None],
        }
    ).assign(**IDS, task="question", source="simulated")
    words = pd.DataFrame(
        {
            "word": [1, 2, 3],
            "text": ["Cats", "Rain", "Kittens"],
            "top": [100, 200, 300],
            "bottom": [160, 260, 360],
            "sentence": [3, 1, 2],
            "label": ["C", "I", "R"],
        }
    ).assign(**IDS, trial="1", left=200, right=700)
    fixations = pd.DataFrame(
        {"start_ms": [900, 0], "end_ms": [1100, 800], "x": [400, 240], "y": [230, 130]}
    ).assign(**IDS, trial="1", word=[2, 1])
    predictions = pd.DataFrame(
        [(1, "I", "R", 0.3, 0.6, 0.1), (3, "C", "C", 0.1, 0.1, 0.8)],
        columns=["sentence", "label", "predicted", "p_I", "p_R", "p_C"],
    ).assign(participant="P01", trial="1")
    scores = pd.DataFrame(
        [("lda", "accuracy", 0.5, 0.412, 0.637), ("lda", "perplexity", 2.04, 1.9, 2.2)],
        columns=["model", "score", "value", "low", "high"],
    )
    models = ModelResults(scores, predictions, "lda", {}, "Held out.")
    return Contents("Pets", trials, words, fixations, models=models, screen={"a": SCREEN}.get)


def test_a_session_is_summed_up_from_its_complete_trials(render, contents):
    validations = pd.DataFrame({"mean_error_deg": [0.2, 0.6]}).assign(**IDS)
    page = render(contents, validations=validations)
    # The loss is (500 + 300) ms of 4000. Fixations, drift and precision were not measured.
    assert rows(page.find(".//*[@id='sessions']//table")) == [
        [
            *["P01", "1", "question", "simulated", "2", "1"],
            "1 of 2",
            "2.0 s",
            "–",
            "0.40°",
            "–",
            "–",
            "20.0%",
        ]
    ]
    assert [text(each) for each in page.findall(".//figcaption/b")] == ["Who purrs?", "Who barks?"]


def test_scores_have_their_intervals_and_the_confusion_has_labels_as_rows(render, contents):
    scores, confusion = render(contents).findall(".//*[@id='models']//table")
    assert rows(scores) == [["lda", "50.0 41.2 to 63.7", "", "2.04 1.90 to 2.20"]]
    assert [row[1:] for row in rows(confusion)] == [
        ["0 0%", "1 100%", "0 0%"],
        ["0 –", "0 –", "0 –"],
        ["0 0%", "0 0%", "1 100%"],
    ]


def test_predictions_follow_their_sentences_to_the_lines_that_showed_them(render, contents):
    table = render(contents).find(".//*[@class='beside']/table")
    assert rows(table) == [
        ["Cats", "C", "C"],
        ["Rain", "I", "R ×"],
        ["Kittens", "R", "not looked at"],
    ]
    assert table.find(".//*[@class='bar']").get("title") == "I 10%, R 10%, C 80%"


def test_fixations_are_drawn_in_time_order_with_area_by_duration(render, contents):
    (*first, long), (*second, short) = circles(render(contents))
    assert (first, second) == ([240, 130], [400, 230])
    assert long == pytest.approx(2 * short, abs=1)


def test_the_cropped_screen_keeps_its_place_under_the_gaze(render, contents):
    image = render(contents).find(".//image")
    crop = Image.open(io.BytesIO(base64.b64decode(image.get("href").split(",")[1]))).convert("L")
    left, top, *size = (int(image.get(name)) for name in ("x", "y", "width", "height"))
    assert list(crop.size) == size
    ink = crop.point(lambda grey: grey < 128).getbbox()
    assert ink == (200 - left, 120 - top, 280 - left, 140 - top)


def test_gaze_away_from_the_text_widens_the_frame_as_far_as_the_screen(render, contents):
    page = render(contents, fixations=contents.fixations.assign(x=[5000, 240], y=[230, 590]))
    left, top, width, height = map(int, page.find(".//figure//svg").get("viewbox").split())
    assert (left + width, top + height) == SCREEN.size


def test_without_an_image_the_words_are_drawn(render, contents):
    page = render(contents, screen=lambda name: None)
    assert [text(each) for each in page.findall(".//figure//text")] == ["Cats", "Rain", "Kittens"]


def test_sentences_that_share_a_line_are_listed_below_the_screen(render, contents):
    page = render(contents, words=contents.words.assign(top=100, bottom=160))
    assert len(rows(page.find(".//*[@class='below']/table"))) == 3


@pytest.mark.parametrize("given", ["<script>alert(1)</script>", '"><b x="', "{{7*7}} &amp; ž=1+1"])
def test_users_text_stays_text(render, contents, given):
    named = {"participant": given}
    predictions = contents.models.predictions.assign(**named, label=given, predicted=given)
    models = replace(contents.models, predictions=predictions.rename(columns={"p_C": f"p_{given}"}))
    page = render(
        contents,
        title=given,
        trials=contents.trials.assign(**named, prompt=given, item=given, task=given),
        words=contents.words.assign(**named, text=given, label=given),
        models=models,
        screen=lambda name: None,
        cautions=[given],
    )
    assert page.find(".//script") is None
    assert page.find(".//b[@x]") is None
    for path in (".//h1", ".//summary/b", ".//figcaption/b", ".//figure//text", ".//figure//td"):
        assert text(page.find(path)) == given
    assert rows(page.find(".//figure//table"))[0] == [given] * 3
    assert given in page.find(".//figure//*[@class='bar']").get("title")


def test_the_page_refers_to_nothing_outside_itself(render, contents):
    page = render(contents)
    links = [each.get(name) for each in page.iter() for name in ("href", "src") if each.get(name)]
    anchors = {f"#{each.get('id')}" for each in page.iter()}
    assert links
    assert all(link.startswith("data:") or link in anchors for link in links)
    assert "url(" not in text(page.find(".//style"))


def test_only_simulated_gaze_is_called_simulated(render, contents):
    assert "The gaze is simulated" in text(render(contents))
    real = contents.trials.assign(source="tobii")
    assert "simulated" not in text(render(contents, trials=real)).lower()
    mixed = pd.concat([real, contents.trials.assign(participant="P02")], ignore_index=True)
    assert "The gaze of 1 session is simulated" in text(render(contents, trials=mixed))


def test_a_study_without_labels_or_models_still_shows_its_scanpaths(render, contents):
    page = render(contents, models=None, words=contents.words.drop(columns="label"))
    assert "No model has been evaluated" in text(page)
    assert len(circles(page)) == 2


def test_a_study_without_words_still_shows_its_scanpaths(render, contents):
    page = render(contents, models=None, words=pd.DataFrame(), screen=lambda name: None)
    assert len(circles(page)) == 2


def test_a_study_without_sessions_is_told_how_to_get_some(render):
    assert "relgaze run" in text(render(Contents("New", *[pd.DataFrame()] * 3)))

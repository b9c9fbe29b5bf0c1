import pytest

from relgaze.report.figures import house_style, inline_svg
from relgaze.report.model_figures import _comparison


def scores(perplexity, highest):
    intervals = {"accuracy": [0.5, 0.7], "perplexity": [0.9 * perplexity, highest]}
    return {"accuracy": 0.6, "perplexity": perplexity, "intervals": intervals}


@pytest.mark.parametrize(("highest", "scale"), [(9, "linear"), (9000, "log")])
def test_one_model_s_vast_perplexity_does_not_hide_the_others(highest, scale):
    models = {"dwell": scores(2, 3), "lda": scores(5, highest)}
    with house_style():
        figure = _comparison({"classes": ["I", "R"], "models": models}, "dwell")
    assert [axes.get_xscale() for axes in figure.axes] == ["linear", scale]
    svg = inline_svg(figure)
    assert (">1000<" in svg, "$" in svg) == (scale == "log", False)

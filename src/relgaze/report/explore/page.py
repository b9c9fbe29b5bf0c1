"""Puts the figures and tables of an exploration on one page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from relgaze.data.features import VISIT_FEATURES
from relgaze.models.exploration import Exploration
from relgaze.models.exploration.features import FURTHEST_SD, STRONG_CORRELATION
from relgaze.report.colours import GREY, MEANINGS, ClassStyle, class_styles
from relgaze.report.explore.features import draw_correlations, draw_distributions, draw_ranking
from relgaze.report.explore.maps import draw_maps, draw_planes
from relgaze.report.explore.projections import draw_projection
from relgaze.report.figures import embedded
from relgaze.report.html import write_page


def write_exploration(
    found: Exploration, path: Path, title: str, seed: int, cautions: Sequence[str] = ()
) -> None:
    """Replace `path` atomically with the page of features, and its `cautions` on the source."""
    styles = class_styles(found.classes) or {f"all {found.unit}s": ClassStyle(GREY, "o")}
    styles = {name: styles[name] for name in found.classes or styles}
    supervised = found.supervised
    figures = {
        "distributions": draw_distributions(found, styles),
        "correlations": draw_correlations(found),
        "components": draw_projection(found, found.components, styles),
        "maps": draw_maps(found, styles),
        "planes": draw_planes(found),
    }
    if supervised:
        figures["ranking"] = draw_ranking(found, supervised)
        figures["discriminants"] = draw_projection(found, supervised.discriminants, styles)
    write_page(
        path,
        "explore.html",
        title=title,
        seed=seed,
        cautions=[*cautions, *found.notes],
        found=found,
        held_out=supervised and supervised.held_out,
        figures={
            name: embedded(figure, name, name.capitalize()) for name, figure in figures.items()
        },
        features=_feature_rows(found),
        styles=styles,
        meanings=MEANINGS if MEANINGS.keys() >= set(found.classes) else {},
        strong=STRONG_CORRELATION,
        furthest_sd=FURTHEST_SD,
    )


def _feature_rows(found: Exploration) -> list[dict[str, Any]]:
    is_challenge = found.feature_set == "challenge"
    meanings = {each.name: each.meaning for each in VISIT_FEATURES if is_challenge}
    table = found.table
    medians = [table[found.labels == name].median() for name in found.classes] or [table.median()]
    return [
        {
            "name": name,
            "meaning": meanings.get(name, ""),
            "knee": found.knees.dropna().get(name),
            "missing": table[name].isna().mean(),
            "medians": [of_class[name] for of_class in medians],
        }
        for name in found.ranking
    ]

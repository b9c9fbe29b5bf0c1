"""What `relgaze recommend` does: gather, rank, and say what the ranking rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.files import DATABASE
from relgaze.data.wording import counted, listed
from relgaze.errors import InputError, warn
from relgaze.jobs import Progress, no_progress
from relgaze.stimuli.sheets import sheet_path
from relgaze.workflows.builtin import load_builtin, model_path
from relgaze.workflows.config import CONFIG_NAME, load_config
from relgaze.workflows.model_file import TrainedModel, load_model
from relgaze.workflows.outputs import check_output
from relgaze.workflows.ratings.titles import title_ids
from relgaze.workflows.recommend.documents import read_documents
from relgaze.workflows.recommend.evidence import Evidence, gather
from relgaze.workflows.recommend.gaze import FEWEST_SCREENS, GazeJudge
from relgaze.workflows.recommend.ranking import FEWEST_PICKS, Ranking, rank
from relgaze.workflows.recommend.sources import SOURCES
from relgaze.workflows.relevance.suitability import doubts
from relgaze.workflows.session.participants import pseudonym
from relgaze.workflows.sources import Source


@dataclass(frozen=True, eq=False)
class Recommendation:
    """A ranking, and sentences that say what it rests on and what it fell back on."""

    ranking: Ranking
    notes: list[str]
    simulated: bool


def recommend(
    study: Path | str,
    participant: str,
    *,
    task: str = "titles",
    unseen: bool = False,
    ignore_picks: bool = False,
    documents: Path | None = None,
    using: str | Path | None = None,
    out: Path | None = None,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> Recommendation:
    """Rank the study's titles, or the `documents`, for a participant.

    See docs/guides/recommending.md.

    Args:
        unseen: leave out the titles that they were shown.
        ignore_picks: let no model know what they picked, so that gaze alone speaks for them.
        using: the file of a model of gaze, or "builtin".
        out: where to write the whole ranking as CSV.
    """
    study, participant = Path(study), pseudonym(participant)
    trained = None if using is None else load_model(model_path(using))
    with load_config(study).decoding():
        given = None if documents is None else read_documents(documents)
    if out is not None:
        _check_output(out, study, documents, using)
    evidence = gather(study, participant, task, n_jobs, progress)
    if ignore_picks:
        evidence = evidence.without_picks(evidence.history["user"] == participant)
    candidates = None
    if given is not None:
        evidence, candidates = _with_documents(evidence, given)
    ranking = rank(evidence, participant, candidates, trained, progress)
    _warn_of_doubts(study, evidence, ranking, trained)

    table = ranking.table
    if given is not None:
        table = table.assign(item=given["item"], text=given["text"])
    if unseen and (table := table[~table["seen"]]).empty:
        raise InputError(
            f"{participant} has seen all that there is to rank. Leave out --unseen, add titles to "
            "the sheet, or give other --documents."
        )
    simulated = bool(evidence.simulated)
    table = table.assign(rank=np.arange(1, len(table) + 1), simulated=simulated)
    ranking = replace(ranking, table=table.reset_index(drop=True))
    if out is not None:
        write_csv(ranking.table, out)
    return Recommendation(ranking, list(_notes(evidence, ranking)), simulated)


def _check_output(out: Path, study: Path, documents: Path | None, using: str | Path | None) -> None:
    inputs = {
        "study store": study / DATABASE,
        "settings": study / CONFIG_NAME,
        "titles": sheet_path(study, "titles", load_config(study).tasks),
        "documents": documents,
        "model": None if using is None else model_path(using),
    }
    check_output(out, **{role: path for role, path in inputs.items() if path})


def _with_documents(evidence: Evidence, documents: pd.DataFrame) -> tuple[Evidence, pd.DataFrame]:
    """The evidence with the texts of the documents that were rated by id, and the candidates.

    A document is one of the study's titles only if its text is, since their ids may clash.
    """
    history = evidence.history
    titles = pd.concat([evidence.titles, history])[["item", "text"]].dropna()
    items = title_ids(documents["text"], titles.drop_duplicates("item"))
    items = items.mask(items.isna() & ~documents["item"].isin(titles["item"]), documents["item"])
    abstracts = documents["abstract"].map(lambda each: "" if pd.isna(each) else f" {each}")
    texts = documents["text"] + abstracts
    rated = history["item"].map(dict(zip(items, texts, strict=True)))
    history = history.assign(text=history["text"].where(history["text"].notna(), rated))
    return replace(evidence, history=history), pd.DataFrame({"item": items, "text": texts})


def _warn_of_doubts(
    study: Path, evidence: Evidence, ranking: Ranking, using: TrainedModel | None
) -> None:
    judge = GazeJudge(evidence, using)
    if judge.was_trained_on(ranking.participant):
        warn(
            f"The model of --using was trained on trials of {ranking.participant}, so it knows "
            "their picks, and gaze seems better than it is. Leave out --using to hold them out."
        )
    elif set(ranking.gaze_models) - {"study"}:
        gaze = Source(study.name, study, "", judge.gaze_of(ranking.participant)[0])
        for doubt in doubts(gaze, using or load_builtin(), ["I", "R"]):
            warn(doubt)
    if not ranking.sources:
        warn("No source can tell these apart, so they are in the order in which they were given.")


def _notes(evidence: Evidence, ranking: Ranking) -> Iterator[str]:
    own, history = evidence.of(ranking.participant), evidence.history
    n_picks = own["liked"].count()
    n_by_gaze = (own["liked"].isna() & (own["sequence"] >= 0)).sum()
    ways = {"their picks": n_picks, "only their gaze": n_by_gaze}
    told = " and ".join(f"{way} for {n:,}" for way, n in ways.items() if n)
    yield f"{ranking.participant} saw {counted(len(own), 'title')}. The sources know {told}."
    models = {
        "study": "a model of this study's other screens and readers",
        "builtin": f"the built-in model, for want of {FEWEST_SCREENS} other screens with picks",
        "given": "the model of --using",
    }
    yield "Gaze: " + (", or ".join(models[name] for name in ranking.gaze_models) or "none") + "."
    others = history["user"][(history["user"] != ranking.participant) & history["liked"].notna()]
    said = {
        "ratings": f"{len(others):,} from {_people(others.nunique())} besides the participant",
        "query": ", ".join(ranking.query),
    }
    for name, source in SOURCES.items():
        how = (
            said.get(name, "used") if name in ranking.sources else f"none. It needs {source.needs}"
        )
        yield f"{name.capitalize()}: {how}."
    if len(taught := ranking.fitted_on):
        whose = _people(taught["user"].nunique())
        yield f"Mixture: Dirichlet, fitted on {len(taught):,} held-out picks of {whose}."
        if idle := ranking.unhelpful:
            subject, it = listed(idle).capitalize(), "them" if idle[1:] else "it"
            yield f"{subject} did not help: those picks are predicted about as well without {it}."
        if idle and idle == ranking.sources:
            yield "So this order may be no better than chance."
    else:
        yield (
            f"Mixture: not fitted, for want of {FEWEST_PICKS} picks to hold out. The sources count "
            "as independent, so trust the order more than the chances."
        )


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"

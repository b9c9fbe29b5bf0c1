"""The commands, Python, the cache, review and the live estimate give one answer for one gaze."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.study_memory import write_asc
from relgaze.analysis.fixations import find_fixations
from relgaze.analysis.measures import sentence_measures, word_measures
from relgaze.analysis.scanpath import sequence_batch
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.data.csv_output import write_csv
from relgaze.data.readers import read_recordings
from relgaze.workflows.analyzing import analysis_in_memory, analyze_recording, analyzed
from relgaze.workflows.builtin import load_builtin
from relgaze.workflows.config import load_config
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.live.final_estimates import FinalEstimator
from relgaze.workflows.relevance import predict
from relgaze.workflows.sources import source_of
from tests.invented_readings import FIXATION_MS, add_session, reading, result

HERE = Path()
CHANCES = ["p_I", "p_R", "p_C"]
pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")


def test_every_route_gives_the_same_measures_and_predictions(relgaze):
    recording, config, model = reading(0, "ab"), load_config(HERE), load_builtin()
    # Nobody looks at the last sentence of the second trial, which still has its place in the text.
    is_seen = (recording.samples["trial"] == "a") | (recording.samples["y"] < 300)
    recording = replace(recording, samples=recording.samples[is_seen].reset_index(drop=True))
    words, samples = recording.words, recording.samples
    add_session(HERE, "P1", recording, source="imported")
    write_csv(samples, "gaze.csv")
    write_csv(words, "words.csv")
    screen = "--screen-px 1280x1024 --screen-cm 38x30.4 --distance-cm 65"
    for command in (
        f"fixations gaze.csv {screen} --out found.csv",
        "measures found.csv --words words.csv --out measured",
        "predict . --out predicted.csv",
    ):
        assert (ran := relgaze(command)).status == 0, ran.err

    found = find_fixations(recording, recording.screen)
    placed = assign_words(found[found["accepted"]], words)
    held = analysis_in_memory([("P1", "question", recording)], config)
    with analyzed(HERE) as cached:
        assert not cached.sessions[0].redone
    previews = [Corrections(HERE).preview("P1", trial) for trial in "ab"]
    for name, measure in ("words", word_measures), ("sentences", sentence_measures):
        expected = measure(placed, words)
        columns = [column for column in expected if column.endswith(("_ms", "_count"))]
        for table in (
            result(HERE, name),
            pd.read_csv(f"measured/{name}.csv"),
            analyze_recording(recording)[name],
            held.table(name),
            cached.table(name),
            pd.concat([getattr(each, name) for each in previews], ignore_index=True),
        ):
            pd.testing.assert_frame_equal(*(x[columns].astype(float) for x in (table, expected)))
    made_ms = words["label"].map(FIXATION_MS)[:20]
    assert (held.table("words")["total_time_ms"][:20] - made_ms).abs().max(skipna=False) < 30

    trials = recording.trials.assign(participant="P1")
    batch = sequence_batch(visit_features(placed, words, samples), trials, words=words)
    live, _ = FinalEstimator(model, config, "P1").add(recording)
    expected = pd.read_csv("predicted.csv")[CHANCES].to_numpy()
    assert len(expected) == 5
    for gaze in batch, live, source_of(held, "held"), source_of(cached, HERE):
        assert predict(gaze, model)[CHANCES].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("has_answer", [True, False])
def test_an_answer_that_nobody_looked_at_is_still_an_answer(relgaze, recwarn, has_answer):
    recording = reading(0, "a")
    words, samples = recording.words, recording.samples
    is_last = words["sentence"] == words["sentence"].max()
    labels = words["label"].replace("C", "R").mask(is_last & has_answer, "C")
    seen = samples[samples["y"] < 300].reset_index(drop=True)
    recording = replace(recording, samples=seen, words=words.assign(label=labels))
    add_session(HERE, "P1", recording)
    live = FinalEstimator(load_builtin(), load_config(HERE), "P1")
    batch, _ = live.add(recording)
    assert "C" not in set(batch.index["label"])

    live.warn_of_doubts(HERE)
    for said in relgaze("predict . --out p.csv").err, " ".join(str(x.message) for x in recwarn):
        assert ("looks for a correct answer" in " ".join(said.split())) != has_answer


def test_a_resolution_that_the_file_states_outranks_the_sizes_in_the_settings(relgaze):
    write_asc(Path("p.asc"), 1)
    lines = Path("p.asc").read_text(encoding="ascii").splitlines()
    stated = [f"{x} \tSAMPLES\tEVENTS\tRES\t90\t90" if x.startswith("END") else x for x in lines]
    Path("p.asc").write_text("\n".join(stated) + "\n", encoding="ascii")
    Path("config.yaml").write_text("screen: {size_cm: [53, 30], distance_cm: 65}", encoding="utf-8")
    for command in "fixations p.asc --out f.csv --quality q.csv", "import p.asc", "analyze":
        assert (ran := relgaze(command)).status == 0, ran.err
    in_memory = analyze_recording(read_recordings("p.asc")[0], load_config(HERE))["quality"]
    for quality in pd.read_csv("q.csv"), result(HERE, "quality"), in_memory:
        assert (quality["rms_s2s_px"] / quality["rms_s2s_deg"]).tolist() == pytest.approx([90, 90])

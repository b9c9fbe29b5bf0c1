"""The exported R scripts, run by R itself."""

import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from relgaze.errors import InputWarning
from relgaze.workflows.exporting.tables import export_tables
from tests.conftest import skip_unless_in_ci
from tests.invented_factorial import EFFECTS, factorial_study
from tests.invented_readings import AWKWARD_TEXTS, add_session, awkward_reading, reading


def rscript(*arguments, cwd=None):
    command = ["Rscript", *map(str, arguments)]
    # From its usual small heap, R spends half of loading lme4 on collecting garbage.
    env = os.environ | {"R_NSIZE": "4000k", "R_VSIZE": "200M"}
    ran = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module", autouse=True)
def lme4():
    if not shutil.which("Rscript") or not rscript("-e", "cat(system.file(package='lme4'))"):
        skip_unless_in_ci("needs Rscript and lme4: apt install r-cran-lme4")


def reml(y, design, groups):
    """Fixed effects and their standard errors under random intercepts, by dense algebra."""
    shared = [np.equal.outer(codes, codes) for codes in (pd.factorize(each)[0] for each in groups)]
    freedom = len(y) - design.shape[1]

    def fit(spreads):
        factor = cho_factor(np.eye(len(y)) + np.tensordot(spreads**2, shared, 1))
        information = design.T @ cho_solve(factor, design)
        effects = np.linalg.solve(information, design.T @ cho_solve(factor, y))
        residuals = y - design @ effects
        variance = residuals @ cho_solve(factor, residuals) / freedom
        deviance = 2 * np.log(np.diag(factor[0])).sum() + np.linalg.slogdet(information)[1]
        errors = np.sqrt(variance * np.diag(np.linalg.inv(information)))
        return deviance + freedom * np.log(variance), effects, errors

    return fit(minimize(lambda spreads: fit(spreads)[0], np.full(len(groups), 0.3)).x)[1:]


def with_skips(seed, **columns):
    recording = reading(seed, trials=("1", "2", "3", "4"), **columns)
    samples = recording.samples
    word = (samples["x"].diff().abs() > 50).cumsum()
    is_seen = np.random.default_rng(seed).random(word.max() + 1) > 0.25
    return replace(recording, samples=samples[is_seen[word]].reset_index(drop=True))


def test_the_models_use_only_included_trials_and_agree_with_an_independent_fit(tmp_path):
    for seed, name in enumerate(["007", "7", "NA", "excluded", "replay"]):
        recording = with_skips(seed, status=["practice"] + ["complete"] * 3)
        add_session(tmp_path, name, recording, "replay" if name == "replay" else "tobii")
    limits = "{max_data_loss: null}"
    (tmp_path / "config.yaml").write_text(
        f"exclusions: {{by_hand: {{excluded: slept}}, trials: {limits}, participants: {limits}}}"
    )
    out = tmp_path / "my tables"
    with pytest.warns(InputWarning, match="excluded by hand"):
        export_tables(tmp_path, out, format="parquet", n_jobs=1)
    printed = rscript(out / "mixed_models.R", tmp_path / "estimates.csv")
    assert "(1 | participant) + (1 | item)" in printed
    assert "singular fit" in printed
    estimates = pd.read_csv(tmp_path / "estimates.csv").set_index("outcome")
    assert {unit: set(own.index) for unit, own in estimates.groupby("unit")} == {
        "words": {"log_total_time", "log_gaze_duration", "skipped"},
        "sentences": {"log_sentence_time", "log_sentence_first_pass"},
    }
    assert set(estimates.loc["skipped", "words"]) == {3 * 3 * 12}

    words = pd.read_parquet(out / "words.parquet")
    words = words.query("participant in ['007', '7', 'NA'] and trial != '1' and fixated")
    predictors = [words["label"] == "R", words["word_length"], words["word_in_sentence"]]
    effects, errors = reml(
        np.log(words["total_time_ms"].to_numpy()),
        np.column_stack([np.ones(len(words)), *predictors]),
        [words["participant"], words["item"], words["item"] + words["sentence"].astype(str)],
    )
    slopes = estimates.loc["log_total_time"][1:]
    assert slopes["term"].tolist() == ["labelR", "length", "position"]
    assert slopes["estimate"].tolist() == pytest.approx(effects[1:], abs=1e-4)
    assert slopes["std_error"].tolist() == pytest.approx(errors[1:], rel=1e-2)


def test_one_participant_without_labels_is_modelled_and_r_reads_text_as_text(tmp_path):
    recording = awkward_reading()
    add_session(tmp_path, "007", replace(recording, words=recording.words.drop(columns="label")))
    export_tables(tmp_path, tmp_path / "out", n_jobs=1)
    (tmp_path / "mine.R").write_text(
        "source('out/mixed_models.R')\n"
        "for (text in c(all_words$participant[1], all_words$text)) cat('>', utf8ToInt(text), '\\n')"
    )
    printed = rscript("mine.R", cwd=tmp_path)
    assert "log_total_time ~ 1 + length + position + (1 | item)" in printed
    assert "Not fitted: the outcome does not vary" in printed
    codes = [line.split()[1:] for line in printed.splitlines() if line.startswith(">")]
    # R's text connections take a carriage return for a line feed.
    expected = [text.replace("\r", "\n") for text in ["007", *AWKWARD_TEXTS]]
    assert ["".join(chr(int(code)) for code in each) for each in codes] == expected


@pytest.mark.long
def test_the_effects_of_a_factorial_study_are_recovered_and_the_rest_is_named(tmp_path):
    def with_target_only(recording):
        words = recording.words
        words = words.assign(region=words["region"].where(words["region"] == "target"))
        words["cloze"] = (words.index % 5 / 5).where(words["region"].notna())
        words["twice zipf"] = 2 * words["zipf"]
        trials = recording.trials.assign(topic="on " + recording.trials["item"])
        return replace(recording, words=words, trials=trials)

    factorial_study(tmp_path, 12, change=with_target_only)
    export_tables(tmp_path, tmp_path / "out", format="parquet", n_jobs=1)
    printed = rscript(tmp_path / "out" / "mixed_models.R", tmp_path / "estimates.csv")
    for said in [
        "The condition is fitted as syntax * prime.type.",
        "Left out: RT (named like a response",
        "Left out: topic (another name for the item)",
        "Left out: cloze (missing in 8",
        "Left out: twice.zipf (cannot be told apart",
    ]:
        assert said in printed
    assert "Not fitted: the outcome" in printed
    estimates = pd.read_csv(tmp_path / "estimates.csv").set_index(["outcome", "term"])
    assert set(estimates["unit"]) == {"words", "regions", "sentences"}
    for at, effect in {
        ("log_total_time", "zipf"): EFFECTS["zipf"],
        ("log_first_pass", "zipf"): EFFECTS["zipf"],
        ("log_first_pass", "cloze"): 0,
        ("log_first_pass", "syntaxgarden"): EFFECTS["ambiguous"],
        ("log_first_pass", "prime.typeunrelated"): EFFECTS["unrelated"],
        ("log_first_pass", "syntaxgarden:prime.typeunrelated"): EFFECTS["both"],
    }.items():
        estimate, error = estimates.loc[at, ["estimate", "std_error"]]
        assert abs(estimate - effect) < 3 * error < (abs(effect) or 0.2), at

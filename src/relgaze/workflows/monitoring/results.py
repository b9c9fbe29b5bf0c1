"""The part of the monitor's page that changes only between trials, as JSON."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from relgaze.workflows.monitoring.alerts import Alert, alerts, is_near
from relgaze.workflows.monitoring.messages import Heading, Row
from relgaze.workflows.monitoring.standing import Check, Standing

_OF_VALIDATION = ("eye", "mean_error_deg", "max_error_deg", "rms_s2s_deg", "data_loss", "result")
_OF_TRIAL = ("trial", "status", "response", "correct")


def results_of(
    heading: Heading,
    trials: Sequence[Row],
    calibrations: Sequence[Row],
    standing: Standing | None,
    failure: str | None,
) -> dict[str, Any]:
    """Describe a session from its rows so far. `failure` is why it has no `standing`."""
    config, limits = heading.config, heading.config.exclusions
    validation = _last_validation(calibrations)
    errors = [
        row.get("mean_error_deg")
        for row in validation
        if config.fixations.eye in ("both", row["eye"])
    ]
    warned = list(alerts(standing, pd.Series(errors, dtype=float).mean(), limits))
    if failure:
        warned.append(Alert("caution", f"The exclusion rules cannot be applied. {failure}"))
    measures = standing.measures.set_index("trial").to_dict("index") if standing else {}
    answers = [row.get("correct") for row in trials if row["status"] == "complete"]
    return {
        "participant": heading.session.participant,
        "session": heading.session.number,
        "task": heading.session.task,
        "source": heading.session.source,
        "size_px": heading.size_px,
        "background": config.page.background,
        "done": len({row["position"] for row in trials if row["status"] != "interrupted"}),
        "planned": heading.n_trials,
        "answered": sum(isinstance(answer, bool) for answer in answers),
        "correct": sum(answer is True for answer in answers),
        "validation": [{name: row.get(name) for name in _OF_VALIDATION} for row in validation],
        "verdict": standing.verdict if standing and standing.n_complete else None,
        "checks": [_check(each) for each in standing.checks] if standing else [],
        "alerts": [each._asdict() for each in warned],
        "trials": [_trial(row, measures.get(row["trial"], {})) for row in trials],
        "limits": {
            "trial_loss": limits.trials.max_data_loss,
            "mean_loss": limits.participants.max_data_loss,
            "trial_drift_deg": limits.trials.max_drift_deg,
        },
    }


def _last_validation(calibrations: Sequence[Row]) -> list[Row]:
    """Return a row for each eye."""
    rows = [row for row in calibrations if row["kind"] == "validation"]
    return [row for row in rows if row["time_ms"] == rows[-1]["time_ms"]]


def _check(check: Check) -> dict[str, Any]:
    return {
        "title": check.rule.title,
        "value": None if check.value is None else check.rule.show(check.value),
        "bound": check.bound,
        "level": "alarm" if check.is_broken else "caution" if is_near(check) else None,
    }


def _trial(row: Row, measured: dict[Any, Any]) -> dict[str, Any]:
    return {name: row.get(name) for name in _OF_TRIAL} | {
        "data_loss": measured.get("data_loss"),
        "drift_deg": measured.get("drift_check_deg"),
        "reasons": measured.get("reasons", ""),
    }

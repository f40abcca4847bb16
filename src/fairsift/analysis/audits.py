"""Stored audits side by side: those made alone, and each run's audit of its plain model."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from fairsift.metrics import IMPACT_RATIO, METRICS
from fairsift.results.wording import percent, words
from fairsift.tracking.reading import StoredRun

GAPS = {
    "parity_gap": "statistical_parity_difference",
    "opportunity_gap": "equal_opportunity_difference",
    "false_positive_gap": "false_positive_rate_difference",
}
_KNOWN = {**METRICS, IMPACT_RATIO.name: IMPACT_RATIO}


def analyse(runs: Sequence[StoredRun]) -> dict[str, pd.DataFrame]:
    return {"audits": pd.DataFrame(map(_row, runs))}


def summary(audits: pd.DataFrame) -> str:
    gaps = audits.dropna(subset="parity_gap").sort_values("parity_gap")
    undefined = f" It is undefined in {len(audits) - len(gaps):,}." if len(gaps) < len(audits) else ""
    if gaps.empty:
        return "No audit has a defined gap in acceptance rates."
    ends = (f"{percent(row.parity_gap)} ({row.name}, {row.started})" for row in gaps.iloc[[0, -1]].itertuples())
    return f"The widest gap in acceptance rates is {' to '.join(dict.fromkeys(ends))}.{undefined}"


def gap_size(metric: str, value: float) -> float:
    return float(_KNOWN[metric].gap(value))


def _row(run: StoredRun) -> dict[str, Any]:
    return {
        "name": run.tags.get("mlflow.runName", run.run_id),
        "started": datetime.fromtimestamp(run.started / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "answer": words(run.tags["answer"]) if "answer" in run.tags else None,
        "accuracy": run.metrics.get("evaluation/accuracy", np.nan),
        **{column: _worst_gap(run, metric) for column, metric in GAPS.items()},
        "impact_ratio": run.metrics.get("worst/impact_ratio", np.nan),
        "run_id": run.run_id,
    }


def _worst_gap(run: StoredRun, metric: str) -> float:
    # Runs of format 1 have only the signed gap, and gave 0 for a model that makes one decision for everyone.
    if run.tags.get("finding") == "one_decision":
        return np.nan
    return run.metrics.get(f"gap/{metric}", gap_size(metric, run.metrics.get(f"worst/{metric}", np.nan)))

"""Which runs count, which may be averaged together, and the result."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairsift.analysis import mitigations, selections
from fairsift.analysis.figures import draw_mitigations, draw_selections
from fairsift.errors import InputError, amount
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.tracking.reading import StoredRun
from fairsift.tracking.record import CLUSTERS_TAG, Record

# Each name, with the tag that tells apart runs which share the name but not the data or settings.
_VARIANTS = {
    "dataset": "data_fingerprint",
    "model": "model_settings",
    "method": "method_settings",
    "mitigation": "mitigation_settings",
}


@dataclass(frozen=True, repr=False, eq=False)
class RunComparison(Result):
    n_used: int
    skipped: dict[str, int]  # by reason
    analyses: dict[str, pd.DataFrame]

    section = Section("comparison", "The runs", "Result", "analysis/runs.html")

    @property
    def verdict(self) -> str:
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        sentences = [f"{amount(self.n_used, 'run')} compared{f' (skipped: {skipped})' if skipped else ''}."]
        for row in self.analyses.get("methods", pd.DataFrame()).head(4).itertuples():
            sentences.append(
                f"{row.method} used {row.models:.1f} models and formed {row.groups:.1f} groups, with a mean "
                f"correlation of {row.correlation:.3f}, over {amount(row.contexts, 'context')}."
            )
        return " ".join(sentences)

    @property
    def mitigation_overview(self) -> pd.DataFrame:
        """Each mitigator's mean scores, beside its parity gap on each attribute."""
        table, keys = self.analyses["mitigation"], [*mitigations.SETTING, "mitigator"]
        scores = table[table["attribute"] == ""].pivot(index=keys, columns="measure", values="mean")
        scores = scores.reindex(columns=["balanced_accuracy", "f1", "roc_auc"]).rename_axis(columns=None)
        gaps = table[table["measure"] == "statistical_parity_difference"].rename(columns={"mean": "parity_gap"})
        overview = scores.reset_index().merge(gaps[[*keys, "attribute", "parity_gap"]], how="left")
        return overview.sort_values([*mitigations.SETTING, "attribute"], kind="stable", ignore_index=True)

    def draw(self) -> Figures:
        if "methods" in self.analyses:
            yield from draw_selections(self.analyses)
        if "mitigation" in self.analyses:
            yield from draw_mitigations(self.mitigation_overview)

    def printed(self) -> Printed:
        shown: Printed = [self.analyses["methods"]] if "methods" in self.analyses else []
        return shown + ([self.mitigation_overview] if "mitigation" in self.analyses else [])

    def record(self) -> Record:
        return Record(metrics={"runs_used": self.n_used, "runs_skipped": sum(self.skipped.values())})

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.analyses

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "runs_used": self.n_used, "runs_skipped": self.skipped}


def compare_runs(runs: Sequence[StoredRun]) -> RunComparison:
    """`runs` are newest first. Of those with the same data, settings and seed, only the newest counts."""
    skipped: Counter[str] = Counter()
    kept: dict[tuple[str, ...], StoredRun] = {}
    for run in runs:
        identity = tuple(run.tags.get(tag, "") for tag in (*_VARIANTS, *_VARIANTS.values(), "seed"))
        if run.status != "FINISHED":
            skipped[{"FAILED": "failed", "KILLED": "interrupted"}.get(run.status, "unfinished")] += 1
        elif not all(identity):
            skipped["not made by fairsift"] += 1
        elif kept.setdefault(identity, run) is not run:
            skipped["repeated"] += 1
    if not kept:
        raise InputError(
            f"There is no finished run to compare ({len(runs)} match the filters). "
            "Check compare.experiment and the other filters, or do some runs first."
        )
    table = pd.DataFrame([_row(run) for run in kept.values()])
    for name, variant in _VARIANTS.items():
        # A mitigation's settings include the selection's, so those differences already show in the method.
        differs = table.groupby([name, "method"] if name == "mitigation" else name)[variant].transform("nunique") > 1
        table[name] = table[name].mask(differs, table[name] + " [" + table[variant].str[:6] + "]")
    table = table.sort_values([*_VARIANTS, "seed"], ignore_index=True)
    return RunComparison(len(kept), dict(skipped), selections.analyse(table) | mitigations.analyse(table))


def _row(run: StoredRun) -> dict[str, Any]:
    return {
        **{tag: run.tags[tag] for tag in (*_VARIANTS, *_VARIANTS.values())},
        "seed": int(run.tags["seed"]),
        "run_id": run.run_id,
        "clusters": json.loads(run.tags[CLUSTERS_TAG]) if CLUSTERS_TAG in run.tags else None,
        "models": run.metrics.get("selection/n_models", np.nan),
        "seconds": run.metrics.get("seconds/selection", np.nan),
        "mitigated": {name: value for name, value in run.metrics.items() if name.startswith("mitigation/")},
    }

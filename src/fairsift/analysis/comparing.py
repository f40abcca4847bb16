"""Which runs count, which may be averaged together, and the result."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.analysis import audits, mitigations, selections
from fairsift.analysis.figures import draw_audits, draw_mitigations, draw_selections
from fairsift.analysis.showing import with_percentages
from fairsift.errors import InputError, amount
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.pictures import Picture
from fairsift.tracking.reading import StoredRun
from fairsift.tracking.record import CLUSTERS_TAG, FORMAT_TAG, Record

# Each name, with the tag that tells apart runs which share the name but not the data or settings.
_VARIANTS = {
    "dataset": "data_fingerprint",
    "model": "model_settings",
    "method": "method_settings",
    "mitigation": "mitigation_settings",
}


@dataclass(frozen=True, repr=False, eq=False)
class RunComparison(Result):
    """What `fairsift compare` found. `analyses` holds each table by name."""

    n_used: int  # runs of the whole job
    n_audits: int  # audits made alone
    skipped: dict[str, int]  # by reason
    analyses: dict[str, pd.DataFrame]

    section = Section("comparison", "The runs", "Result", "analysis/runs.html")

    @property
    def verdict(self) -> str:
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        counts = [amount(count, kind) for kind, count in (("run", self.n_used), ("audit", self.n_audits)) if count]
        sentences = [f"{' and '.join(counts)} compared{f' (skipped: {skipped})' if skipped else ''}."]
        for row in self.analyses.get("methods", pd.DataFrame()).head(4).itertuples():
            fresh = "not recorded" if np.isnan(row.fresh_correlation) else f"{row.fresh_correlation:.3f}"
            sentences.append(
                f"{row.method} used {row.models:.1f} models and formed {row.groups:.1f} groups "
                f"over {amount(row.contexts, 'context')} "
                f"(correlation: {row.correlation:.3f} claimed, {fresh} on fresh draws)."
            )
        if self.n_audits:
            sentences.append(audits.summary(self.analyses["audits"]))
        return " ".join(sentences)

    @property
    def shown(self) -> dict[str, pd.DataFrame]:
        """The tables as people read them, with shares as percentages."""
        tables = self.analyses | ({"overview": self.mitigation_overview} if "mitigation" in self.analyses else {})
        return {name: with_percentages(table.drop(columns="run_id", errors="ignore")) for name, table in tables.items()}

    def pictures_of(self, analysis: str) -> dict[str, Picture]:
        """The figures that go under one heading: "selection", "mitigation" or "audits"."""
        return {name: picture for name, picture in self.pictures.items() if name.startswith(f"{analysis}_")}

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
        drawn = {
            "selection": draw_selections(self.analyses) if "methods" in self.analyses else (),
            "mitigation": draw_mitigations(self.mitigation_overview) if "mitigation" in self.analyses else (),
            "audits": draw_audits(self.analyses["audits"]) if self.n_audits else (),
        }
        return ((f"{analysis}_{name}", figure) for analysis, figures in drawn.items() for name, figure in figures)

    def printed(self) -> Printed:
        shown = self.shown
        printed: Printed = [shown[name] for name in ("methods", "overview") if name in shown]
        return [*printed, shown["audits"]] if "audits" in shown and (self.n_audits or not printed) else printed

    def entries(self) -> dict[str, Any]:
        return self.to_dict()

    def record(self) -> Record:
        return Record(metrics=self._counts | {"runs_skipped": sum(self.skipped.values())})

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.analyses

    def details(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **self._counts, "runs_skipped": self.skipped}

    @property
    def _counts(self) -> dict[str, float]:
        return {"runs_used": self.n_used, "audits_used": self.n_audits}


def compare_runs(runs: Sequence[StoredRun]) -> RunComparison:
    """`runs` are newest first. Of those with the same data, settings and seed, only the newest counts.

    Every audit counts, since two audits of one file may be of different decisions.
    """
    skipped: Counter[str] = Counter()
    kept: dict[tuple[str, ...], StoredRun] = {}
    audited = []
    for run in map(_with_all_tags, runs):
        identity = tuple(run.tags.get(tag, "") for tag in (*_VARIANTS, *_VARIANTS.values(), "seed"))
        if run.status != "FINISHED":
            skipped[{"FAILED": "failed", "KILLED": "interrupted"}.get(run.status, "unfinished")] += 1
        elif not all(identity):
            skipped["not made by fairsift"] += 1
        elif run.tags["command"] == "run" and kept.setdefault(identity, run) is not run:
            skipped["repeated"] += 1
        else:
            audited.append(run)
    if not audited:
        raise InputError(
            f"There is no finished run to compare ({len(runs)} match the filters). "
            "Check compare.experiment and the other filters, or do some runs first."
        )
    analyses = audits.analyse(audited)
    if kept:
        table = _table_of(list(kept.values()))
        analyses = selections.analyse(table) | mitigations.analyse(table) | analyses
    return RunComparison(len(kept), len(audited) - len(kept), dict(skipped), analyses)


def _with_all_tags(run: StoredRun) -> StoredRun:
    """An audit, or a run from the library, names few of its settings. It is then taken to be like no other."""
    if FORMAT_TAG not in run.tags:
        return run
    unknown = dict.fromkeys(_VARIANTS, "unnamed") | dict.fromkeys(_VARIANTS.values(), run.run_id) | {"seed": "0"}
    return replace(run, tags=unknown | run.tags)


def _table_of(runs: list[StoredRun]) -> pd.DataFrame:
    table = pd.DataFrame([_row(run) for run in runs])
    for name, variant in _VARIANTS.items():
        # A mitigation's settings include the selection's, so those differences already show in the method.
        differs = table.groupby([name, "method"] if name == "mitigation" else name)[variant].transform("nunique") > 1
        table[name] = table[name].mask(differs, table[name] + " [" + table[variant].str[:6] + "]")
    return table.sort_values([*_VARIANTS, "seed"], ignore_index=True)


def _row(run: StoredRun) -> dict[str, Any]:
    return {
        **{tag: run.tags[tag] for tag in (*_VARIANTS, *_VARIANTS.values())},
        "seed": int(run.tags["seed"]),
        "run_id": run.run_id,
        "clusters": json.loads(run.tags[CLUSTERS_TAG]) if CLUSTERS_TAG in run.tags else None,
        "models": run.metrics.get("selection/n_models", np.nan),
        "fresh_correlation": run.metrics.get("selection/fresh_correlation", np.nan),
        "seconds": run.metrics.get("seconds/selection", np.nan),
        "mitigated": {name: value for name, value in run.metrics.items() if name.startswith("mitigation/")},
    }

"""The result of a selection."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.clustering.correlation import Correlations
from fairsift.clustering.grouping import named_clusters
from fairsift.clustering.observations import Observations
from fairsift.clustering.redraws import fresh_strength
from fairsift.clustering.watch import watch_list
from fairsift.common.arrays import Floats, Ints
from fairsift.errors import amount
from fairsift.metrics import CELLS
from fairsift.metrics.sets import INCOMPATIBLE_SETS
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.results.wording import words
from fairsift.selection.figures import draw_clusters
from fairsift.selection.method import Method
from fairsift.tracking.record import Record

_FIGURES = ("n_models", "n_failed", "n_one_class", "mean_correlation", "fresh_correlation")


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    """What `fairsift.select` found.

    Attributes:
        watch: The names of the few metrics to watch.
        clusters: Each representative, with the other metrics that it stands for.
        representatives: One metric for each cluster. Unlike `watch`, they may pass while a member fails.
        members: Each member's correlation with its representative, with its sign and lower bound.
        correlation: The correlation between every two metrics.
        n_models: How many models were sampled.
        stop_reason: Why no more were.
        notes: Anything that weakens the answer.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table(1000)
        >>> X, y = df[["income", "credit_score"]], df["decision"] == "approved"
        >>> chosen = fairsift.select(LogisticRegression(), X, y, sensitive_features=df["sex"], method="counts")
        >>> chosen.n_models, "disparate_impact" in chosen.watch
        (0, True)
    """

    method: Method
    observations: Observations
    correlations: Correlations
    owners: Ints  # for each metric, the position of its representative
    stop_reason: str
    steps: tuple[dict[str, float], ...]
    audited_watch: list[str] | None = None  # a run has one watch list, which is the audited model's

    section = Section("selection", "How the clusters were found", None, "selection/selection.html")

    @cached_property
    def clusters(self) -> dict[str, list[str]]:
        """Each representative, with the other metrics that it stands for. The largest cluster is first."""
        return named_clusters(self.observations.names, self.owners)

    @cached_property
    def watch(self) -> list[str]:
        """The metrics that catch every breach of a typical sampled model, with at least one from each cluster."""
        if self.audited_watch is not None:
            return self.audited_watch
        values = np.moveaxis(self.observations.values, -1, 0)
        with warnings.catch_warnings(action="ignore"):  # a metric that is never defined has no median
            strains = {
                metric.name: np.nanmedian(metric.strain(by_model), axis=0)
                for metric, by_model in zip(self.observations.metrics, values, strict=True)
            }
        return watch_list(self.clusters, strains)

    @property
    def representatives(self) -> list[str]:
        return list(self.clusters)

    @property
    def n_models(self) -> int:
        """How many models were tried, those that failed included."""
        return len(self.observations.models) if self.method.samples_models else 0

    @property
    def n_failed(self) -> int:
        return len(self.observations.errors)

    @property
    def n_one_class(self) -> int:
        """How many models gave every test row the same decision."""
        return self.observations.n_one_class if self.method.samples_models else 0

    @property
    def correlation(self) -> pd.DataFrame:
        """Between every two metrics, with its sign."""
        names = list(self.observations.names)
        return pd.DataFrame(self.correlations.signed, names, names)

    def member_strengths(self, correlations: Correlations) -> Floats:
        """Each member's strength with its representative, here or in other models' correlations."""
        return self._of_members(correlations.strength)

    def _of_members(self, matrix: Floats) -> Floats:
        members = np.flatnonzero(self.owners != np.arange(len(self.owners)))
        return matrix[self.owners[members], members]

    @property
    def mean_correlation(self) -> float:
        """Of members with their representatives. It flatters, since these same models chose the clusters."""
        strengths = self.member_strengths(self.correlations)
        return float(strengths.mean()) if len(strengths) else np.nan

    @cached_property
    def fresh_correlation(self) -> float:
        """The same on new redraws of the counts. It is the size of Kendall's tau for every method, so they compare."""
        strengths = self._of_members(fresh_strength(self.observations))
        return float(np.nan_to_num(strengths).mean()) if len(strengths) else np.nan

    @cached_property
    def members(self) -> pd.DataFrame:
        """One row for each metric that another stands for."""
        pairs, names = self.correlations, self.observations.names
        matrices = (pairs.strength, np.sign(pairs.signed), pairs.error, pairs.lower_bound, pairs.split_error)
        records = [
            (owner, member, *(matrix[names.index(owner), names.index(member)] for matrix in matrices))
            for owner, members in self.clusters.items()
            for member in members
        ]
        columns = ["representative", "member", "correlation", "sign", "standard_error", "lower_bound", "split_error"]
        return pd.DataFrame(records, columns=columns).astype({"sign": int})

    @property
    def flagged(self) -> dict[str, str]:
        """The metrics that stand alone because they could not be correlated, and why."""
        defined = (~np.isnan(self.observations.values)).sum(axis=(0, 1))
        return {
            self.observations.names[metric]: "constant" if defined[metric] else "never defined"
            for metric in np.flatnonzero(np.isnan(self.correlations.signed.diagonal()))
        }

    @property
    def incompatible(self) -> list[str]:
        """The representatives whose clusters hold metrics that cannot all be satisfied together."""
        return [
            owner for owner, members in self.clusters.items() if any(s <= {owner, *members} for s in INCOMPATIBLE_SETS)
        ]

    @property
    def trace(self) -> pd.DataFrame:
        """What the stopping rule saw after each model."""
        return pd.DataFrame(self.steps)

    @property
    def sampled_counts(self) -> pd.DataFrame:
        """Each usable model's confusion counts on the test rows."""
        records = [
            (number, *group, *counts)
            for number, model in enumerate(self.observations.models[: self.n_models], start=1)
            if model.counts is not None
            for group, counts in zip(self.observations.layout.groups, model.counts.sum(axis=0), strict=True)
        ]
        return pd.DataFrame(records, columns=["model", "attribute", "group", *CELLS])

    @property
    def notes(self) -> list[str]:
        notes = [f"{name} stands alone because it was {reason}." for name, reason in self.flagged.items()]
        notes += [f"The cluster of {name} holds metrics that cannot all be met at once." for name in self.incompatible]
        if self.n_one_class:
            notes.insert(0, f"{self.n_one_class} of {self.n_models} sampled models gave every row the same decision.")
        if self.n_failed:
            notes.insert(
                0, f"{self.n_failed} of {self.n_models} sampled models failed ({self.observations.errors[0]})."
            )
        if unobserved := self.observations.layout.unobserved:
            notes.append(f"The {unobserved:,} smallest groups took no part in the selection.")
        return notes

    @property
    def verdict(self) -> str:
        if self.audited_watch is not None:
            return self._basis
        names = ", ".join(map(words, self.watch))
        return f"Watch {len(self.watch)} of the {amount(len(self.owners), 'metric')}: {names}. {self._basis}"

    @property
    def _basis(self) -> str:
        """What the clusters rest on, in plain words."""
        clusters = f"The metrics form {amount(len(self.clusters), 'cluster')} that rise and fall together"
        if not self.method.samples_models:
            return f"{clusters} when the model's counts are redrawn by chance. No other model was trained."
        return f"{clusters} over {self.n_models} small trial models. No more were trained: {self.stop_reason}."

    def draw(self) -> Figures:
        return draw_clusters(self.clusters, self.members, self.correlation, self.method.threshold)

    def printed(self) -> Printed:
        return [*self.notes]

    def record(self) -> Record:
        metrics = {f"selection/{name}": getattr(self, name) for name in _FIGURES}
        return Record(
            tags={"representatives": ",".join(self.representatives)},
            metrics=metrics | {"selection/n_clusters": len(self.clusters)},
            steps=[
                (f"stopping/{name}", value, int(step["models"]))
                for step in self.steps
                for name, value in step.items()
                if name != "models"
            ],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "members": self.members,
            "correlation": self.correlation.rename_axis("metric").reset_index(),
            "trace": self.trace,
            "sampled_counts": self.sampled_counts,
        }

    def details(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "method": self.method.name,
            "watch": self.watch,
            **{name: getattr(self, name) for name in _FIGURES},
            "stop_reason": self.stop_reason,
            "clusters": [{"representative": owner, "members": members} for owner, members in self.clusters.items()],
            "flagged": self.flagged,
            "incompatible": self.incompatible,
            "notes": self.notes,
        }

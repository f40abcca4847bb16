"""The result of a selection."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.clustering.correlation import Correlations
from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Floats, Ints
from fairsift.metrics import CELLS
from fairsift.metrics.sets import INCOMPATIBLE_SETS
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import Figures
from fairsift.selection.figures import draw_clusters
from fairsift.selection.method import Method
from fairsift.tracking.record import Record


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    """What `fairsift.select` found."""

    method: Method
    observations: Observations
    correlations: Correlations
    owners: Ints  # for each metric, the position of its representative
    stop_reason: str
    steps: tuple[dict[str, float], ...]

    section = Section("selection", "How the clusters were found", "What to watch", "selection/selection.html")

    @cached_property
    def clusters(self) -> dict[str, list[str]]:
        """Each representative, with the other metrics that it stands for. The largest cluster is first."""
        names = self.observations.names
        found = {
            names[owner]: [names[member] for member in np.flatnonzero(self.owners == owner) if member != owner]
            for owner in np.unique(self.owners)
        }
        return dict(sorted(found.items(), key=lambda cluster: -len(cluster[1])))

    @property
    def representatives(self) -> list[str]:
        return list(self.clusters)

    @property
    def n_models(self) -> int:
        """How many models were tried, those that failed included."""
        return len(self.observations.models)

    @property
    def n_failed(self) -> int:
        return len(self.observations.errors)

    @property
    def n_one_class(self) -> int:
        """How many models gave every test row the same decision."""
        return self.observations.n_one_class

    @property
    def correlation(self) -> pd.DataFrame:
        """Between every two metrics, with its sign."""
        names = list(self.observations.names)
        return pd.DataFrame(self.correlations.signed, names, names)

    def member_strengths(self, correlations: Correlations) -> Floats:
        """Each member's strength with its representative, here or in other models' correlations."""
        members = np.flatnonzero(self.owners != np.arange(len(self.owners)))
        return correlations.strength[self.owners[members], members]

    @property
    def mean_correlation(self) -> float:
        """Of members with their representatives. It flatters, since these same models chose the clusters."""
        strengths = self.member_strengths(self.correlations)
        return float(strengths.mean()) if len(strengths) else np.nan

    @cached_property
    def members(self) -> pd.DataFrame:
        """One row for each metric that another stands for."""
        found, names = self.correlations, self.observations.names
        matrices = (found.strength, np.sign(found.signed), found.error, found.lower_bound, found.split_error)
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
            for number, model in enumerate(self.observations.models, start=1)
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
        return (
            f"Watch {len(self.clusters)} of the {len(self.owners)} metrics: {', '.join(self.representatives)}. "
            f"Sampling stopped after {self.n_models} models: {self.stop_reason}."
        )

    def draw(self) -> Figures:
        return draw_clusters(self.clusters, self.members, self.correlation, self.method.threshold)

    def printed(self) -> Printed:
        return [*self.notes]

    def record(self) -> Record:
        figures = {name: getattr(self, name) for name in ("n_models", "n_failed", "n_one_class", "mean_correlation")}
        metrics = {f"selection/{name}": value for name, value in figures.items()}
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
            "n_models": self.n_models,
            "n_failed": self.n_failed,
            "n_one_class": self.n_one_class,
            "stop_reason": self.stop_reason,
            "mean_correlation": self.mean_correlation,
            "clusters": [{"representative": owner, "members": members} for owner, members in self.clusters.items()],
            "flagged": self.flagged,
            "incompatible": self.incompatible,
            "notes": self.notes,
        }

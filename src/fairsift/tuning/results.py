"""The results of the two searches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.results import Printed, Result, Section
from fairsift.results.charts import BLUE, GREY, ORANGE, Figures, canvas, legend
from fairsift.results.wording import short_metric, words
from fairsift.tracking.record import Record


@dataclass(frozen=True, repr=False, eq=False)
class StoppingSearch(Result):
    records: list[dict[str, Any]]
    contexts: list[str]
    models_trained: int  # by this command; the others were in storage
    models_reused: int
    method_overrides: str  # what selects the same method in `fairsift run`

    section = Section("tuning", "The search", "Result", "tuning/stopping_search.html")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Ranked by the claimed correlation, as the study ranks them. Excluded trials come last, unranked."""
        table = pd.DataFrame(self.records)
        table = table.astype({name: float for name in table if name.startswith(("mean_", "variance_", "fresh_"))})
        order = ["excluded", "mean_correlation", "mean_models", "max_mad", "min_metrics"]
        table = table.sort_values(order, ascending=[True, False, True, True, True], ignore_index=True)
        table.insert(0, "rank", pd.Series(table.index + 1, dtype="Int64").mask(table["excluded"]))
        return table

    @cached_property
    def winners(self) -> dict[str, dict[str, Any]]:
        """By the claimed and by the fresh correlation. If every trial is excluded, among them all."""
        ranked = self.trials if self.trials["excluded"].all() else self.trials[~self.trials["excluded"]]
        by = {"claimed": "mean_correlation", "fresh": "fresh_correlation"}
        return {
            name: ranked.loc[[ranked[column].fillna(-2).idxmax()]].to_dict("records")[0] for name, column in by.items()
        }

    @property
    def override(self) -> str:
        """For the winner on fresh models, since the claimed correlation flatters an early stop."""
        best = self.winners["fresh"]
        return f"{self.method_overrides} method.max_mad={best['max_mad']} method.min_metrics={best['min_metrics']}"

    @property
    def verdict(self) -> str:
        sentences = [
            f"Best by {name} correlation: max_mad {best['max_mad']:g} and min_metrics {best['min_metrics']}, with "
            f"{best['mean_models']:.1f} models "
            f"(claimed {figure_text(best['mean_correlation'])}, fresh {figure_text(best['fresh_correlation'])})."
            for name, best in self.winners.items()
        ]
        if self.trials["excluded"].all():
            sentences.insert(0, "Every trial stops at once or runs to the cap, so even these winners are excluded.")
        return " ".join(sentences)

    def draw(self) -> Figures:
        figure, axes = canvas("Correlation against the number of models", 3.2)
        trials, handles = self.trials, []
        for column, marker, colour in (("mean_correlation", "o", BLUE), ("fresh_correlation", "^", ORANGE)):
            handles += axes.plot(trials["mean_models"], trials[column], marker, color=colour, markersize=4, alpha=0.6)
        claimed, fresh = self.winners.values()
        winners = (
            [claimed["mean_models"], fresh["mean_models"]],
            [claimed["mean_correlation"], fresh["fresh_correlation"]],
        )
        handles += axes.plot(*winners, "s", color="black", fillstyle="none", markersize=10)
        axes.set(xlabel="models trained, on average", ylabel="mean correlation")
        legend(figure, handles, ["claimed", "on fresh models", "the winners"], columns=3)
        yield "trade_off", figure

    def printed(self) -> Printed:
        top = self.trials.head(10).drop(columns="excluded")
        short = top.rename(columns=lambda name: name.replace("variance", "var.").replace("correlation", "corr."))
        return [short, paste_line(self.override)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trials": self.trials}

    def details(self) -> dict[str, Any]:
        names = ("verdict", "contexts", "models_trained", "models_reused", "winners", "override")
        return {name: getattr(self, name) for name in names}

    def record(self) -> Record:
        keys = ("max_mad", "min_metrics", "mean_models", "mean_correlation", "fresh_correlation")
        best = {f"best_{name}/{key}": winner[key] for name, winner in self.winners.items() for key in keys}
        trials = trial_records(self.trials.drop(columns="rank"), ["max_mad", "min_metrics"])
        return Record(metrics={"models_trained": self.models_trained, **best}, children=list(trials))


@dataclass(frozen=True, repr=False, eq=False)
class MitigationSearch(Result):
    method: str
    metric: str
    objective: str
    parameters: list[str]
    trials: pd.DataFrame  # the parameters, and the objective and gap on validation rows
    front: pd.DataFrame  # the trials that no other beats on both, with the same figures on test rows
    plain: dict[str, float]  # the plain model's figures on test rows

    section = Section("tuning", "The search", "Result", "tuning/mitigation_search.html")

    @property
    def override(self) -> str:
        return self._pick["override"]

    @property
    def verdict(self) -> str:
        best = self._pick
        before, after = figure_text(self.plain["gap"]), figure_text(best["test_gap"])
        return (
            f"{len(self.front)} of {len(self.trials)} settings of {self.method} are on the front. On test rows, the "
            f"suggested one takes the {self.metric} gap from {before} to {after}, and "
            f"{self.objective} from {self.plain['score']:.3f} to {best['test_score']:.3f}."
        )

    @property
    def _pick(self) -> pd.Series:
        return self.front[self.front["suggested"]].iloc[0]

    def draw(self) -> Figures:
        figure, axes = canvas(f"The front of {words(self.method)}", 3.2)
        trials, front = self.trials, self.front
        handles = [
            *axes.plot(trials["validation_gap"], trials["validation_score"], ".", color=GREY),
            *axes.plot(front["validation_gap"], front["validation_score"], "o-", color=BLUE, fillstyle="none"),
            *axes.plot(front["test_gap"], front["test_score"], "^", color=ORANGE),
            *axes.plot(self.plain["gap"], self.plain["score"], "s", color="black"),
        ]
        axes.set(xlabel=f"worst gap in {short_metric(self.metric)}", ylabel=words(self.objective))
        legend(
            figure,
            handles,
            ["trials, on validation rows", "front, on validation rows", "front, on test rows", "plain, on test rows"],
        )
        yield "front", figure

    def printed(self) -> Printed:
        return [self.front.drop(columns="override"), paste_line(self.override)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trials": self.trials, "front": self.front}

    def details(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("verdict", "method", "metric", "objective", "plain", "override")}

    def record(self) -> Record:
        metrics = {"front_size": len(self.front), **{name: self._pick[name] for name in ("test_score", "test_gap")}}
        return Record(metrics=metrics, children=list(trial_records(self.trials, self.parameters)))


def paste_line(override: str) -> str:
    return f"Paste into `fairsift run`: {override}"


def figure_text(value: float) -> str:
    return "undefined" if pd.isna(value) else f"{value:.3f}"


def trial_records(trials: pd.DataFrame, parameters: list[str]) -> Iterator[Record]:
    for trial in trials.to_dict("records"):
        params = {name: trial.pop(name) for name in parameters}
        name = " ".join(
            f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in params.items()
        )
        metrics = {key: float(value) for key, value in trial.items()}
        yield Record(name, tags={"command": "trial"}, params={k: str(v) for k, v in params.items()}, metrics=metrics)

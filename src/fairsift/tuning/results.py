"""The result of the search for a mitigator's settings, and the wording that both searches share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairsift.results import Printed, Result, Section
from fairsift.results.charts import BLUE, GREY, ORANGE, Figures, canvas, legend
from fairsift.results.wording import short_metric, words
from fairsift.tracking.record import Record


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

    def entries(self) -> dict[str, Any]:
        return self.to_dict()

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

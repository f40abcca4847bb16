"""The result of the search for stopping thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from fairsift.errors import amount
from fairsift.results import Printed, Result, Section
from fairsift.results.charts import BLUE, GREY, ORANGE, Figures, canvas, legend
from fairsift.selection import Method
from fairsift.tracking.record import Record
from fairsift.tuning.advice import ALLOWED_LOSS, TUNED, Advice, advise
from fairsift.tuning.replay import Replay
from fairsift.tuning.results import figure_text, paste_line, trial_records

_CORRELATIONS = {"claimed": "mean_correlation", "fresh": "fresh_correlation"}
_OUTCOME = ["mean_models", "fewest_models", "most_models", "mean_groups", *_CORRELATIONS.values()]
_SHOWN_ROWS = 10


@dataclass(frozen=True, repr=False, eq=False)
class StoppingSearch(Result):
    records: list[dict[str, Any]]
    contexts: list[str]
    models_trained: int  # by this command; the others were in storage
    models_reused: int
    method_overrides: str  # what selects the same method in `fairsift run`
    method: Method
    replay: Replay

    section = Section("tuning", "The search", "Result", "tuning/stopping_search.html")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Ranked by the claimed correlation, as the study ranks them. Excluded trials come last, unranked.

        Trials with the same outcome share a rank, and `tied` counts them.
        """
        table = pd.DataFrame([self._with_spread(record) for record in self.records])
        table = table.astype({name: float for name in table if name.startswith(("mean_", "variance_", "fresh_"))})
        order = ["excluded", "mean_correlation", "mean_models", *TUNED]
        table = table.sort_values(order, ascending=[True, False, True, True, True], ignore_index=True)
        ties = table.index.to_series().groupby(_outcomes(table))
        table.insert(0, "rank", (ties.transform("min") + 1).astype("Int64").mask(table["excluded"]))
        return table.assign(tied=ties.transform("size"))

    @cached_property
    def winners(self) -> dict[str, dict[str, Any]]:
        """By the claimed and by the fresh correlation. If every trial is excluded, among them all."""
        return {name: self.trials.loc[[row]].to_dict("records")[0] for name, row in self._winning_rows.items()}

    @cached_property
    def advice(self) -> Advice:
        return advise(self.trials, self.replay, self.method)

    @property
    def override(self) -> str:
        """The setting that works in each context."""
        return " ".join([self.method_overrides, *(f"method.{k}={v}" for k, v in self.advice.settings.items())])

    @property
    def by_context(self) -> pd.DataFrame:
        """What each winner and the recommended setting do in each context."""
        tables = {"recommended": self.advice.by_context.drop(columns="fresh_at_cap")}
        for name, winner in self.winners.items():
            tables[f"best {name}"] = self.replay.by_context(self._method_of(winner))
        by_setting = [table.set_axis(self.contexts) for table in tables.values()]
        return pd.concat(by_setting, keys=list(tables), names=["setting", "context"]).reset_index()

    @property
    def leading(self) -> pd.DataFrame:
        """Ten different outcomes, with both winners and any recommended trial among them."""
        trials = self.trials
        marks = {f"best {name}": row for name, row in self._winning_rows.items()}
        if "max_mad" in self.advice.settings:
            marks["recommended"] = (trials[list(TUNED)] == pd.Series(self.advice.settings)).all(axis=1).idxmax()
        outcomes = _outcomes(trials)
        rows = outcomes[[*marks.values(), *trials.index]].drop_duplicates().index[:_SHOWN_ROWS].sort_values()
        notes = [", ".join(name for name, row in marks.items() if outcomes[row] == outcomes[at]) for at in rows]
        return trials.loc[rows, ["rank", *TUNED, "tied", *_OUTCOME]].assign(note=notes)

    @property
    def verdict(self) -> str:
        claimed, fresh = self._winning_rows.values()
        winners = {"either": claimed} if claimed == fresh else self._winning_rows
        sentences = [self._recommendation, *(self._about_winner(name, row) for name, row in winners.items())]
        if self.trials["excluded"].all():
            sentences.append("Every trial stops at once or runs to the cap, so even these winners are excluded.")
        return " ".join(sentences)

    def draw(self) -> Figures:
        figure, axes = canvas("Correlation against the number of models", 3.2)
        trials, handles = self.trials, []
        for column, marker, colour in (("mean_correlation", "o", BLUE), ("fresh_correlation", "^", ORANGE)):
            handles += axes.plot(trials["mean_models"], trials[column], marker, color=colour, markersize=4, alpha=0.6)
        winners = pd.DataFrame(self.winners.values())
        heights = [winner[_CORRELATIONS[name]] for name, winner in self.winners.items()]
        axes.hlines(heights, winners["fewest_models"], winners["most_models"], color=GREY, linewidth=0.8)
        handles += axes.plot(winners["mean_models"], heights, "s", color="black", fillstyle="none", markersize=10)
        advised = self.advice.by_context.mean()
        handles += axes.plot(advised["models"], advised["fresh_correlation"], "*", color="black", markersize=10)
        axes.set(xlabel="models trained, on average", ylabel="mean correlation")
        legend(figure, handles, ["claimed", "on fresh models", "winners, and their spread", "recommended"])
        yield "trade_off", figure

    def printed(self) -> Printed:
        short = self.leading.rename(columns=lambda name: name.replace("correlation", "corr."))
        return [short, paste_line(self.override)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trials": self.trials, "by_context": self.by_context}

    def details(self) -> dict[str, Any]:
        names = ("verdict", "contexts", "models_trained", "models_reused", "winners", "override")
        return {name: getattr(self, name) for name in names} | {"recommended": self.advice.settings}

    def entries(self) -> dict[str, Any]:
        return self.to_dict()

    def record(self) -> Record:
        keys = (*TUNED, "mean_models", "fewest_models", "most_models", *_CORRELATIONS.values())
        best = {f"best_{name}/{key}": winner[key] for name, winner in self.winners.items() for key in keys}
        trials = trial_records(self.trials.drop(columns="rank"), list(TUNED))
        metrics = {"models_trained": self.models_trained, **best}
        return Record(tags={"override": self.override}, metrics=metrics, children=list(trials))

    @cached_property
    def _winning_rows(self) -> dict[str, int]:
        ranked = self.trials if self.trials["excluded"].all() else self.trials[~self.trials["excluded"]]
        return {name: ranked[column].fillna(-2).idxmax() for name, column in _CORRELATIONS.items()}

    @property
    def _recommendation(self) -> str:
        settings, models = self.advice.settings, self.advice.by_context["models"]
        works = (
            f"on fresh models, that loses at most {ALLOWED_LOSS} in each context beside {self.method.max_models} models"
        )
        if "max_mad" in settings:
            return f"Use {_pair(settings)}, which takes {_span(models.min(), models.max())}: {works}."
        lead = f"No pair of thresholds works in every context, so use a fixed {settings['max_models']} models"
        return f"{lead}." if settings["max_models"] == self.method.max_models else f"{lead}: {works}."

    def _about_winner(self, name: str, row: int) -> str:
        best = self.trials.loc[row].to_dict()
        extremes = [
            f"{count} of {amount(len(self.contexts), 'context')} {where}"
            for column, where in (("contexts_at_first_check", "at the first check"), ("contexts_at_cap", "at the cap"))
            if (count := best[column])
        ]
        text = (
            f"Best by {name} correlation: {_pair(best)} (claimed {figure_text(best['mean_correlation'])}, fresh "
            f"{figure_text(best['fresh_correlation'])}), with {_span(best['fewest_models'], best['most_models'])}"
            f"{'; it stops ' + ' and '.join(extremes) if extremes else ''}."
        )
        outcomes = _outcomes(self.trials)
        tied = self.trials[outcomes == outcomes[row]]
        if len(tied) > 1:
            text += f" {len(tied)} trials tie with this outcome."
        searched = (key for key in TUNED if self.trials[key].nunique() > 2)
        if edges := [key for key in searched if tied[key].isin(self.trials[key].agg(["min", "max"])).any()]:
            text += f" It lies at the edge of the search in {' and '.join(edges)}."
        return text

    def _method_of(self, trial: dict[str, Any]) -> Method:
        return replace(self.method, **{key: trial[key] for key in TUNED})

    def _with_spread(self, record: dict[str, Any]) -> dict[str, Any]:
        """Trials of format 1 were stored without it."""
        return record if "most_models" in record else record | self.replay(self._method_of(record))


def _outcomes(trials: pd.DataFrame) -> pd.Series:
    """A number for each trial, which is the same for trials that tie."""
    return trials[_OUTCOME].round(9).groupby(_OUTCOME, dropna=False).ngroup()


def _pair(trial: dict[str, Any]) -> str:
    return f"max_mad {trial['max_mad']:g} and min_metrics {trial['min_metrics']}"


def _span(fewest: int, most: int) -> str:
    return f"{fewest} models" if fewest == most else f"{fewest} to {most} models"

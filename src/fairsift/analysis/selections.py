"""The metric study's validation analyses. Seeds are averaged within a context, and contexts weigh alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairsift.metrics import METRICS
from fairsift.metrics.sets import INCOMPATIBLE_SETS

_CONTEXT = ["method", "dataset", "model"]
_FIGURES = ("models", "groups", "correlation", "fresh_correlation", "seconds")
_RECURRENCES = 3


def analyse(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    # Runs that differ only in their mitigation made the same selection.
    runs = runs[runs["clusters"].notna()].drop_duplicates([*_CONTEXT, "seed"])
    if runs.empty:
        return {}
    runs = runs.assign(weight=1 / runs.groupby(_CONTEXT)["seed"].transform("size"), groups=runs["clusters"].map(len))
    places = pd.DataFrame(_places(runs)).astype(
        dict.fromkeys(["correlation", "distance", "distance_from_ideals"], float)
    )
    members = places[~places["represents"]]
    runs = runs.assign(correlation=runs["run_id"].map(members.groupby("run_id")["correlation"].mean()))
    contexts = _contexts(runs)
    return {
        "methods": _methods(contexts),
        "contexts": contexts,
        "runs": runs[[*_CONTEXT, "seed", *_FIGURES, "run_id"]],
        "clusters": _clusters(members),
        "co_occurrence": _co_occurrence(places),
        "recurring_groups": _recurring(places),
        "roles": _roles(places),
        "similarity": _similarity(members),
    }


def _places(runs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """One record for each run and metric."""
    for run in runs.itertuples():
        shared = {key: getattr(run, key) for key in (*_CONTEXT, "run_id", "weight")}
        for owner, members in run.clusters.items():
            names = {owner, *members}
            cluster = {
                "representative": owner,
                "cluster": ", ".join(sorted(names)),
                "alone": not members,
                "incompatible": any(forbidden <= names for forbidden in INCOMPATIBLE_SETS),
            }
            for metric, figures in {owner: [None] * 3, **members}.items():
                measured = dict(zip(("correlation", "distance", "distance_from_ideals"), figures, strict=True))
                yield {**shared, **cluster, "metric": metric, "represents": metric == owner, **measured}


def _contexts(runs: pd.DataFrame) -> pd.DataFrame:
    figures = {
        f"{name}{suffix}": (name, statistic)
        for name in _FIGURES
        for suffix, statistic in (("", "mean"), ("_sd", "std"))
    }
    return runs.groupby(_CONTEXT).agg(seeds=("seed", "size"), **figures).reset_index()


def _methods(contexts: pd.DataFrame) -> pd.DataFrame:
    means = {name: (name, "mean") for name in _FIGURES}
    table = contexts.groupby("method").agg(contexts=("seeds", "size"), **means)
    # Savings are over the contexts that a method shares with `base`.
    paired = contexts.merge(contexts[contexts["method"] == "base"], on=_CONTEXT[1:], suffixes=("", "_base"))
    sums = paired.groupby("method")[["models", "models_base", "seconds", "seconds_base"]].sum()
    savings = {f"{name}_saved": 1 - sums[name] / sums[f"{name}_base"] for name in ("models", "seconds")}
    return table.assign(**savings).reset_index()


def _clusters(members: pd.DataFrame) -> pd.DataFrame:
    table = members.groupby([*_CONTEXT, "representative", "metric"]).agg(
        share_of_seeds=("weight", "sum"), correlation=("correlation", "mean"), incompatible=("incompatible", "any")
    )
    table["shared_terms"] = [" ".join(sorted(_terms(a) & _terms(b))).upper() for *_, a, b in table.index]
    return table.reset_index().rename(columns={"metric": "member"})


def _terms(name: str) -> frozenset[str]:
    """A run does not store the formula of a user's own metric."""
    return METRICS[name].terms if name in METRICS else frozenset()


def _co_occurrence(places: pd.DataFrame) -> pd.DataFrame:
    """The share of contexts in which two metrics are in one cluster."""
    tables = []
    for method, rows in places.groupby("method"):
        owners = rows.pivot(index="run_id", columns="metric", values="representative")
        owners = owners[[name for name in dict.fromkeys([*METRICS, *owners]) if name in owners]]
        weights = rows.groupby("run_id")["weight"].first()[owners.index].to_numpy()
        codes = pd.factorize(owners.to_numpy().ravel())[0].reshape(owners.shape)
        shares = np.average(codes[:, :, None] == codes[:, None, :], axis=0, weights=weights)
        pairs = pd.MultiIndex.from_product(
            [[method], owners.columns, owners.columns], names=["method", "metric", "other"]
        )
        tables.append(pd.Series(shares.ravel(), pairs, name="share").reset_index())
    return pd.concat(tables, ignore_index=True)


def _recurring(places: pd.DataFrame) -> pd.DataFrame:
    """`contexts` is how many contexts form exactly this cluster, on average over the seeds."""
    groups = places[places["represents"]].groupby(["method", "cluster"])
    table = groups.agg(contexts=("weight", "sum"), incompatible=("incompatible", "any")).reset_index()
    table = table[table["contexts"].round(9) >= _RECURRENCES]
    return table.sort_values(["method", "contexts"], ascending=[True, False], ignore_index=True)


def _by_scope(table: pd.DataFrame, scopes: list[str], keys: list[str], values: list[str]) -> pd.DataFrame:
    """Means over contexts: overall, and for each level of each scope."""
    table = table.assign(overall="all")
    return pd.concat(
        [
            table.assign(scope=scope, level=table[scope]).groupby(["method", "scope", "level", *keys])[values].mean()
            for scope in ("overall", *scopes)
        ]
    ).reset_index()


def _roles(places: pd.DataFrame) -> pd.DataFrame:
    values = ["alone", "represents"]
    per_context = places.groupby([*_CONTEXT, "metric"])[values].mean().reset_index()
    return _by_scope(per_context, ["dataset", "model"], ["metric"], values)


def _similarity(members: pd.DataFrame) -> pd.DataFrame:
    """How far a member's value is from its representative's, for the model trained on all training rows."""
    values = ["distance", "distance_from_ideals"]
    per_run = members.groupby([*_CONTEXT, "run_id"])[values].mean()
    per_context = per_run.groupby(_CONTEXT).mean().reset_index()
    per_context["context"] = per_context["dataset"] + ", " + per_context["model"]
    by_metric = _by_scope(members.groupby([*_CONTEXT, "metric"])[values].mean().reset_index(), ["metric"], [], values)
    overall = _by_scope(per_context, ["dataset", "model", "context"], [], values)
    return pd.concat([overall, by_metric[by_metric["scope"] == "metric"]], ignore_index=True)

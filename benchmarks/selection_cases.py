"""The tables and trained models behind the selection and watch-list benchmarks. Only counts are kept."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from common import ROOT, model
from joblib import Memory

from fairsift.clustering.observations import Layout, Observations, SampledModel, accumulate
from fairsift.data.dataset import Dataset, Preparation, build_dataset
from fairsift.data.demo import load_demo
from fairsift.data.groups import encode_attribute
from fairsift.data.rules import GroupRule
from fairsift.datasets.studies import load_study
from fairsift.metrics import confusion_counts, resolve_metrics
from fairsift.running.training import Training
from fairsift.selection import Method, Selection
from fairsift.selection.samplers import SAMPLERS
from fairsift.selection.selecting import from_one_model, sift

# Settings were chosen on these tables, with splits from 100 up. A name after the colon makes two groups.
MANY_GROUPS = ("demo", "adult", "bank", "compas", "students")
TWO_GROUPS = (
    "german",
    "adult:sex",
    "compas:race",
    "students:Debtor",
    "bank:housing",
    "demo:ethnicity",
    "german:telephone",
)
# No setting was chosen on these. The last three are surveys that ship with statsmodels.
UNSEEN = ("demo:sex", "bank:marital", "german:age", "compas:sex", "students:Gender", "fair", "randhie", "anes96")
KINDS = ("logit", "xgboost")
SPLITS, RETRAINING_SPLITS = (0, 7), range(10, 22)
CUT_OFFS = (0.5, 0.3, 0.4, 0.6, 0.7)
N_SAMPLED, N_FRESH = 20, 40
METRICS = resolve_metrics("standard")

# Training takes many minutes. Delete this folder after changing how models are sampled.
memory = Memory(ROOT / "outputs" / "benchmark-cache", verbose=0)

_SURVEYS = {  # the outcome and the value above which it is favourable; likewise for the group
    "fair": ("affairs", 0, "religious", 2),
    "randhie": ("mdvis", 1, "idp", 0),
    "anes96": ("vote", 0, "age", 45),
}
_ONE_GROUP = {"race": "Caucasian", "marital": "married"}


@cache
def table(name: str) -> Dataset:
    if name in _SURVEYS:
        return _survey(name)
    source, _, column = name.partition(":")
    data = load_demo() if source == "demo" else load_study(source)
    if not column:
        return data
    values = data.table[column]
    groups = values > 25 if column == "age" else values == _ONE_GROUP.get(column, values.iloc[0])
    return replace(data, attributes=(encode_attribute(column, groups),))


def _survey(name: str) -> Dataset:
    import statsmodels.datasets

    outcome, favorable_above, column, group_above = _SURVEYS[name]
    rows: pd.DataFrame = getattr(statsmodels.datasets, name).load_pandas().data
    return build_dataset(
        name,
        rows.assign(outcome=rows[outcome] > favorable_above, group=rows[column] > group_above),
        target="outcome",
        favorable=True,
        sensitive={GroupRule("group"): None},
        features=[feature for feature in rows if feature != outcome],
        preparation=Preparation(len(rows)),
    )


def _training(name: str, kind: str, split: int) -> Training:
    return Training(table(name), model(kind), 0.3, split, n_jobs=1)


def selections(name: str, kind: str, split: int, method: Method) -> Iterator[Selection]:
    """Two selections, from other models and other redraws."""
    layout, models = sampled(name, kind, split)
    for seed, start in enumerate((0, N_SAMPLED // 2)):
        if method.samples_models:
            yield sift(accumulate(models[start:N_SAMPLED], layout, METRICS), method, seed)
        else:
            audited = SampledModel(full_size(name, kind, split)[:1])
            yield from_one_model(Observations((audited,), layout, METRICS), method, seed)


def sampled(name: str, kind: str, split: int, sampler: str = "proportional") -> tuple[Layout, list[SampledModel]]:
    """N_SAMPLED models to select with, then N_FRESH to judge by."""
    groups, comparisons, counts = _stored_sampled(name, kind, split, sampler)
    return Layout(groups, comparisons, 0), [SampledModel(*entry) for entry in counts]


@memory.cache
def _stored_sampled(name: str, kind: str, split: int, sampler: str) -> tuple:
    return _sample(name, kind, split, sampler)


def _sample(name: str, kind: str, split: int, sampler: str) -> tuple:
    context = _training(name, kind, split).context()
    models = (
        context.train(index, sampler=SAMPLERS[sampler], sample_size=1000, seed=split)
        for index in range(N_SAMPLED + N_FRESH)
    )
    return context.layout.groups, context.layout.comparisons, [(one.counts, one.error) for one in models]


@memory.cache
def full_size(name: str, kind: str, split: int) -> np.ndarray:
    """The counts of the model of all training rows, shaped (cut-off, group, 4), in the order of `sampled`."""
    return _count_at_cut_offs(name, kind, split)


def _count_at_cut_offs(name: str, kind: str, split: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        test = _training(name, kind, split).outcomes
    by_attribute = [
        np.array([confusion_counts(test.y_true, test.scores > cut, a.codes, len(a.groups)) for cut in CUT_OFFS])[
            :, [a.reference, *a.others]
        ]
        for a in test.attributes
    ]
    return np.concatenate(by_attribute, axis=1)

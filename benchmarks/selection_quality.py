"""How well each method's clusters hold on 150 models that it never saw: 20 contexts, 8 seeds, one split."""

from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from common import ROOT, STUDY_MODELS, STUDY_SETS, model, show
from joblib import Memory, Parallel, delayed
from sklearn.metrics import adjusted_rand_score

from fairsift.clustering.observations import Observations, accumulate
from fairsift.common.parallel import ordered_map
from fairsift.data.groups import encode_attribute
from fairsift.data.splits import cells_of, split_rows
from fairsift.datasets.studies import load_study
from fairsift.metrics import resolve_metrics
from fairsift.selection import METHODS
from fairsift.selection.context import Context
from fairsift.selection.selecting import sift

SEEDS, FRESH = range(8), 150
METRICS = resolve_metrics("published")
# Training takes many minutes, so the counts are kept. Delete this folder after changing how models are sampled.
memory = Memory(ROOT / "outputs" / "benchmark-cache", verbose=0)


@memory.cache
def sampled(data: str, kind: str, sampler: str, split_seed: int, seed: int | None) -> tuple[Any, tuple[Any, ...]]:
    dataset = load_study(data.removesuffix("-2"))
    attributes = dataset.attributes
    if data == "compas-2":
        attributes = (encode_attribute("Caucasian", dataset.table["race"] == "Caucasian", True),)
    split = split_rows(cells_of(dataset.y, attributes), 0.3, split_seed)
    context = Context(model(kind), dataset.features, dataset.y, attributes, split)
    method = replace(METHODS["robust"], sampler=sampler)
    sampling = {"sampler": method.part("sampler"), "sample_size": method.sample_size, "seed": seed or 0}
    train = partial(context.train, **sampling, fresh=seed is None)
    return context.layout, tuple(ordered_map(train, range(FRESH if seed is None else 30), n_jobs=1))


def judge(data: str, kind: str, name: str, split: int, judging_split: int) -> list[float]:
    method = METHODS[name]
    layout, fresh_models = sampled(data, kind, method.sampler, judging_split, None)
    fresh = method.correlate(Observations(fresh_models, layout, METRICS))
    chosen = [
        sift(accumulate(sampled(data, kind, method.sampler, split, seed)[1], layout, METRICS), method, seed)
        for seed in SEEDS
    ]
    strengths = np.concatenate([selection.member_strengths(fresh) for selection in chosen])
    return [
        np.mean([selection.n_models for selection in chosen]),
        np.mean([len(selection.clusters) for selection in chosen]),
        np.nanmean([selection.mean_correlation for selection in chosen]),
        np.nanmean(strengths),
        np.mean([adjusted_rand_score(a.owners, b.owners) for a, b in combinations(chosen, 2)]),
        (strengths >= method.threshold).sum(),
        len(strengths),
    ]


def row(label: str, sets: tuple[str, ...], name: str, split: int, judging_split: int) -> list[Any]:
    contexts = product(sets, STUDY_MODELS)
    figures = np.array(Parallel(-1)(delayed(judge)(*context, name, split, judging_split) for context in contexts))
    models, groups, claimed, fresh, stability, held, members = np.nanmean(figures, axis=0)
    return [label, models, groups, claimed, fresh, f"{held / members:.1%}", stability]


def main() -> None:
    # The settings of `robust` were chosen on other splits than 0 and 7.
    plan = [
        ("robust", STUDY_SETS, "robust", 0, 0),
        ("proposed", STUDY_SETS, "proposed", 0, 0),
        ("base", STUDY_SETS, "base", 0, 0),
        ("robust, all on a second split", STUDY_SETS, "robust", 7, 7),
        ("robust, two groups, judged on another split", ("german", "compas-2"), "robust", 0, 7),
        ("robust, three or more groups, judged on another split", ("bank", "compas"), "robust", 0, 7),
    ]
    header = ["Method", "Models", "Groups", "Claimed correlation", "Fresh correlation", "Holds", "Stability"]
    show("Selection quality", header, (row(*entry) for entry in plan))


if __name__ == "__main__":
    main()

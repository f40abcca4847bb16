"""How many members hold (Kendall's tau of 0.5 or more with their representative) under three judges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from common import STUDY_MODELS, STUDY_SETS, show
from selection_cases import (
    KINDS,
    MANY_GROUPS,
    METRICS,
    N_SAMPLED,
    RETRAINING_SPLITS,
    SPLITS,
    TWO_GROUPS,
    UNSEEN,
    full_size,
    sampled,
    selections,
)

from fairsift.clustering.observations import Observations, SampledModel
from fairsift.selection import METHODS, Method

JUDGE = replace(METHODS["robust"], redraw=False)  # the models' own counts, and nothing drawn


def judged(
    name: str, kind: str, method: Method, splits: Sequence[int], retraining: Sequence[int]
) -> Iterator[list[float]]:
    """For each selection: its models, groups and members, and how many members hold under each judge."""
    layout = sampled(name, kind, splits[0])[0]
    fresh = [sampled(name, kind, split)[1][N_SAMPLED:] for split in splits]
    retrained = [SampledModel(full_size(name, kind, split)[:1]) for split in retraining]
    first, second, *full = (
        JUDGE.correlate(Observations(tuple(models), layout, METRICS)) for models in (*fresh, retrained) if models
    )
    for split, judges in zip(splits, [(first, second, *full), (second, first, *full)], strict=True):
        for chosen in selections(name, kind, split, method):
            held = [(chosen.member_strengths(judge) >= 0.5).sum() for judge in judges]
            yield [chosen.n_models, len(chosen.clusters), len(METRICS) - len(chosen.clusters), *held]


def row(
    method: Method,
    label: str,
    names: Sequence[str],
    kinds: Sequence[str] = KINDS,
    splits: Sequence[int] = SPLITS,
    retraining: Sequence[int] = RETRAINING_SPLITS,
) -> list[Any]:
    figures = [one for context in product(names, kinds) for one in judged(*context, method, splits, retraining)]
    models, groups, members, *held = np.mean(figures, axis=0)
    return [method.name, label, models, groups, *(f"{count / members:.1%}" for count in held), *[""] * (not retraining)]


def main() -> None:
    tables = {
        "All": MANY_GROUPS + TWO_GROUPS + UNSEEN,
        "More than two groups": MANY_GROUPS,
        "Two groups": TWO_GROUPS,
        "Two groups, unseen tables": UNSEEN,
    }
    rows = [row(METHODS[name], *entry) for name in ("robust", "counts") for entry in tables.items()]
    rows += [row(METHODS["proposed"], "All", tables["All"])]
    rows += [row(METHODS["robust"], "The metric study's 20 contexts", STUDY_SETS, STUDY_MODELS, retraining=())]
    show("Selection quality", ["Method", "Tables", "Models", "Groups", "Same rows", "Other split", "Retrained"], rows)


if __name__ == "__main__":
    main()

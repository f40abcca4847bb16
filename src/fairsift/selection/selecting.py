"""`fairsift.select`: sample models until the rule stops, then group the metrics."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from fairsift.clustering.from_counts import observe_counts
from fairsift.clustering.observations import Groups, Observations, accumulate, comparisons_of
from fairsift.common.arrays import Counts
from fairsift.common.parallel import ordered_map
from fairsift.common.progress import tracked
from fairsift.common.seeds import as_seed
from fairsift.data.groups import encode_attributes, require_two_groups, sensitive_columns
from fairsift.data.inputs import as_input
from fairsift.data.labels import encode_labels
from fairsift.data.splits import cells_of, split_rows
from fairsift.data.values import as_weights
from fairsift.errors import InputError, suggestion
from fairsift.metrics import Metric, MetricChoice
from fairsift.models import Learner
from fairsift.selection.context import Context
from fairsift.selection.method import FEWEST_MODELS, Method, get_method
from fairsift.selection.result import Selection

_FAILURES_BEFORE_GIVING_UP = 8


def select(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    reference: Any = None,
    sample_weight: Any = None,
    method: str | Method = "robust",
    metrics: MetricChoice | None = None,
    test_size: float = 0.3,
    random_state: Any = 0,
    n_jobs: int | None = None,
    **settings: Any,
) -> Selection:
    """Find the few metrics that stand for the rest, on this data and this kind of model.

    Args:
        estimator: A scikit-learn classifier or Pipeline. Columns are encoded and scaled for it,
            unless it has a step for that.
        X: The features, of any mix of types.
        y: The true outcomes.
        sensitive_features: Each row's group. A DataFrame or dict gives several attributes.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        reference: The group to compare with, or a list or dict of them. By default the largest.
        sample_weight: Sampling weights, for training and for counting.
        method: "robust", "counts", "base", "proposed", or a `Method`. "counts" fits the model once, on all
            training rows, and samples no other.
        metrics: "standard", "published", or a list of names and `Metric`s. By default the method's own set.
        test_size: The share of rows on which the sampled models are judged.
        random_state: The seed. It fixes the result, whatever `n_jobs` is.
        n_jobs: Worker processes. By default every core, if the models are slow enough to gain from it.
        **settings: Changes to the method, such as `threshold=0.6` or `pinned=["disparate_impact"]`.

    Returns:
        A `Selection`. Its `watch` names the metrics to watch.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift import select
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table(1000)
        >>> X, y = df[["income", "credit_score"]], df["decision"]
        >>> chosen = select(LogisticRegression(), X, y, sensitive_features=df["sex"], pos_label="approved")
        >>> chosen.n_models, "disparate_impact" in chosen.watch
        (5, True)
    """
    known = [field.name for field in fields(Method)]
    for key in settings.keys() - known:
        raise InputError(f"select has no argument {key!r}. {suggestion(key, known)}")
    chosen = replace(get_method(method), **settings)
    sensitive = sensitive_columns(sensitive_features, X=X, y=y, sample_weight=sample_weight)
    (favored,), labels = encode_labels({"y": y}, pos_label)
    if favored.all() or not favored.any():
        raise InputError("y holds only one outcome. A model needs both.")
    attributes = encode_attributes(sensitive, reference)
    require_two_groups(attributes)
    seed = as_seed(random_state)
    split = split_rows(cells_of(favored, attributes), test_size, seed)
    rows = as_input(X)
    learner = Learner.of(estimator, rows, labels, is_raw=True)
    context = Context(learner, rows, favored, attributes, split, as_weights(sample_weight))
    return select_in(context, chosen, chosen.metrics(metrics), seed, n_jobs)


def select_in(
    context: Context, method: Method, metrics: tuple[Metric, ...], seed: int, n_jobs: int | None = None
) -> Selection:
    if not method.samples_models:
        return from_one_model(Observations((context.train_on_all(seed),), context.layout, metrics), method, seed)
    train = partial(context.train, sampler=method.part("sampler"), sample_size=method.sample_size, seed=seed)
    surely_wanted = method.max_models if method.stopping == "fixed" else method.min_models
    with closing(ordered_map(train, range(method.max_models), n_jobs, surely_wanted=surely_wanted)) as models:
        shown = tracked(models, "Sampling models", method.max_models)
        return sift(accumulate(shown, context.layout, metrics), method, seed)


class CountedGroups(Groups, Protocol):
    """One attribute of an audit: its counts and summed squared weights, each shaped (group, 4)."""

    @property
    def counts(self) -> Counts: ...
    @property
    def squares(self) -> Counts: ...


def select_from_counts(
    attributes: Sequence[CountedGroups], method: Method, metrics: tuple[Metric, ...], seed: int
) -> Selection:
    """The selection of a method that samples no models, for a model whose decisions are already counted."""
    counts, squares = np.concatenate([a.counts for a in attributes]), np.concatenate([a.squares for a in attributes])
    return from_one_model(observe_counts(counts, squares, comparisons_of(attributes), metrics), method, seed)


def from_one_model(observations: Observations, method: Method, seed: int) -> Selection:
    if observations.errors:
        raise InputError(f"The model could not be trained ({observations.errors[0]}). Check its settings.")
    return _grouped(observations, method, seed, "the method samples no models", ())


def sift(history: Iterable[Observations], method: Method, seed: int) -> Selection:
    """Go through the observations as they grow, whether live or replayed, and group where the rule stops."""
    trace, reason = [], None
    for observations in history:
        n_models = len(observations.models)
        if observations.n_usable >= min(method.min_models, method.max_models):
            check = method.part("stopping")(observations, method, method.goal(observations, seed))
            trace.append({"models": n_models, **check.trace})
            reason = check.reason
        is_hopeless = not observations.n_usable and n_models >= _FAILURES_BEFORE_GIVING_UP
        if reason or is_hopeless or n_models >= method.max_models:
            break
    if observations.n_usable < FEWEST_MODELS:
        raise InputError(
            f"{len(observations.errors)} of {n_models} sampled models failed, the first with: "
            f"{observations.errors[0]}. Check the model's settings, or raise method.sample_size."
        )
    reason = reason or f"the cap of {method.max_models} models was reached before the rule was met"
    return _grouped(observations, method, seed, reason, tuple(trace))


def _grouped(
    observations: Observations, method: Method, seed: int, stop_reason: str, steps: tuple[dict[str, float], ...]
) -> Selection:
    correlations = method.correlate(observations, seed)
    owners = method.part("grouping")(correlations, method.goal(observations, seed))
    return Selection(method, observations, correlations, owners, stop_reason, steps)

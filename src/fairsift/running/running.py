"""`fairsift.run`: the whole job, from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairsift.common.seeds import as_seed
from fairsift.data.association import giveaway_warning, giveaways
from fairsift.data.dataset import Dataset, Preparation
from fairsift.data.groups import require_two_groups
from fairsift.data.inputs import as_input
from fairsift.data.outcomes import encode_outcomes
from fairsift.data.rules import GroupRule
from fairsift.data.screening import without_identifiers
from fairsift.data.values import as_table
from fairsift.detection import AuditSettings, Gate
from fairsift.detection.probing.arguments import Extras
from fairsift.errors import InputError
from fairsift.explanation import ExplainSettings
from fairsift.metrics import MetricChoice, resolve_metrics
from fairsift.models import encodes_own_input
from fairsift.running.plan import Plan
from fairsift.running.report import RunReport
from fairsift.running.settings import RunSettings
from fairsift.running.stages import run_dataset
from fairsift.selection.method import Method, get_method


def run(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    prefit: bool = False,
    reference: Any = None,
    unknown: Any = None,
    sample_weight: Any = None,
    categorical: Sequence[str] = (),
    controls: Any = None,
    time: Any = None,
    every: str | None = None,
    metrics: MetricChoice | None = None,
    tolerance: Mapping[str, Any] | None = None,
    method: str | Method | None = "robust",
    mitigation: str | Mapping[str, Any] | None = "search",
    explain: str | None = "shap",
    scan: bool = RunSettings.scan,
    gate: Mapping[str, Any] | Gate | None = None,
    test_size: float = RunSettings.test_size,
    random_state: Any = RunSettings.seed,
    n_jobs: int | None = None,
) -> RunReport:
    """Audit a model, find the metrics to watch, explain the gap, and look for a fix. `fairsift run` does the same.

    Args:
        estimator: A classifier or Pipeline.
        X: The features: a data frame, an array or a sparse matrix.
        y: The true outcomes.
        sensitive_features: Each row's group. A DataFrame or dict gives several attributes.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        prefit: The estimator is already fitted, and is audited as it is on every row. The rows must then be ones
            that it was not trained on. Fixes are fitted on some of them, and judged on the rest.
        reference: The group to compare with, or a list or dict of them. By default the largest.
        unknown: Further values that mean "group not known".
        sample_weight: Sampling weights, for training and for counting.
        categorical: Columns of `X` that look as if they identify people, but are ordinary features.
        controls: A table of legitimate factors. Adds `audit.adjusted`.
        time: Each row's date, or the number or name of its window. Adds `audit.over_time`.
        every: For dates, the length of a window: "day" (the default), "week", "month", "quarter" or "year".
        metrics: "standard", "published", or a list of names and `Metric`s.
        tolerance: Ranges that count as fair, by metric.
        method: How the metrics are clustered: "robust", "counts", "base", "proposed", a `Method`, or None.
        mitigation: "search", "all", one method's name, or None. A dict gives the `name` with the other
            `mitigation.*` keys, such as `constraints` and `attributes`.
        explain: "shap", "lime", "all", or None.
        scan: Whether to scan the data for bias and proxies.
        gate: (low, high) by metric. `breaches` then lists the groups that are outside.
        test_size: The share of the rows that is kept for judging.
        random_state: The seed. It fixes the whole result, whatever `n_jobs` is.
        n_jobs: Worker processes. By default every core, if the work is long enough to gain from it.

    Returns:
        A `RunReport`, with each stage's result and the model to ship.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table()
        >>> X = df.drop(columns=["sex", "ethnicity", "decision"])
        >>> y, sex = df["decision"], df["sex"]
        >>> report = fairsift.run(LogisticRegression(), X, y, sensitive_features=sex, pos_label="approved")
        >>> report.audit.headline.worse_off
        'female'
    """
    plan = {"name": "search", **mitigation} if isinstance(mitigation, Mapping) else {"name": mitigation or "none"}
    chosen = None if metrics is None else resolve_metrics(metrics)
    settings = RunSettings(
        test_size=test_size,
        seed=as_seed(random_state),
        n_jobs=n_jobs,
        metrics=chosen,
        audit=AuditSettings(chosen or "standard", tolerance=tolerance),
        scan=scan,
        method=None if method is None or method == "none" else get_method(method),
        mitigation=Plan.of(plan),
        explain=None if explain is None or explain == "none" else ExplainSettings(explain),
        gate=gate if isinstance(gate, Gate) else Gate(gate or {}),
    )
    groups = {"pos_label": pos_label, "reference": reference, "unknown": unknown, "sample_weight": sample_weight}
    dataset = _as_dataset(X, y, sensitive_features, **groups)
    dataset = replace(dataset, **Extras.of(controls, time, every, None, y, None, sensitive_features).for_dataset())
    dataset = without_identifiers(dataset, model_needs_them=prefit or encodes_own_input(estimator), keep=categorical)
    # As with dataset.features, the user has listed these columns, so one that tells the outcome is kept.
    leaks = (giveaway_warning(name, auc) for name, auc in giveaways(dataset.features, dataset.y).items())
    preparation = replace(dataset.preparation, warnings=(*leaks, *dataset.preparation.warnings))
    return run_dataset(replace(dataset, preparation=preparation), estimator, settings, prefit=prefit)


def _as_dataset(X: Any, y: Any, sensitive_features: Any, **arguments: Any) -> Dataset:
    rows = encode_outcomes(None, y, sensitive_features, X=X, **arguments)
    if rows.y_pred.all() or not rows.y_pred.any():
        raise InputError("y holds only one outcome. A model needs both.")
    require_two_groups(rows.attributes)
    features = as_table(X).reset_index(drop=True)
    groups = {attribute.name: attribute.values() for attribute in rows.attributes if attribute.name not in features}
    return Dataset(
        name="your data",
        table=features.assign(**groups),
        feature_names=tuple(features),
        target=str(getattr(y, "name", None) or "y"),
        y=rows.y_pred,
        labels=rows.labels,
        rules=tuple(GroupRule(attribute.name) for attribute in rows.attributes),
        attributes=rows.attributes,
        preparation=Preparation(len(features)),
        row_numbers=np.arange(len(features)),
        weights=rows.weights,
        given_input=as_input(X),
    )

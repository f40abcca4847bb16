"""`fairsift.scorer`: a fairness gap as a score for scikit-learn's searches and cross-validation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metadata_routing import MetadataRequest

from fairsift.detection import audit
from fairsift.errors import InputError, suggestion
from fairsift.metrics import EVALUATION, IMPACT_RATIO, METRICS, Metric

_WORST_SCORE = -1.0  # no gap is wider than 1


def scorer(
    metric: str | Metric, *, sensitive_features: Any = None, pos_label: Any = None, reference: Any = None
) -> "Scorer":
    """A scorer for `GridSearchCV` and `cross_validate`, with the group kept out of `X`.

    Args:
        metric: A fairness metric, for minus the size of its worst gap: 0 is fair, and higher is fairer. A constant
            model or an undefined value scores -1. Or an overall score such as "f1" or "balanced_accuracy", for
            the mitigators that need the group to decide.
        sensitive_features: A Series or DataFrame with every row's group, matched to each fold by the index of `X`.
            Without it, turn scikit-learn's metadata routing on, and pass `sensitive_features` to `fit`.
        pos_label: The favourable label. Required unless the labels are 0/1 or true/false.
        reference: The group to compare with. By default each fold's largest.

    Returns:
        A callable for `scoring=`.

    Example:
        >>> from sklearn.model_selection import cross_val_score
        >>> from sklearn.naive_bayes import GaussianNB
        >>> import fairsift
        >>> from fairsift.data.demo import demo_table
        >>> df = demo_table()
        >>> fairness = fairsift.scorer("statistical_parity_difference", sensitive_features=df["sex"])
        >>> scores = cross_val_score(GaussianNB(), df[["credit_score"]], df["decision"] == "approved", scoring=fairness)
        >>> bool(scores.mean() > -0.05)
        True
    """
    known = [*METRICS, IMPACT_RATIO.name, *EVALUATION]
    if not isinstance(metric, Metric) and metric not in known:
        raise InputError(f"There is no metric {metric!r}. {suggestion(metric, known)}")
    if sensitive_features is not None:
        is_indexed = isinstance(sensitive_features, pd.Series | pd.DataFrame) and sensitive_features.index.is_unique
        if not is_indexed:
            raise InputError(
                "sensitive_features must be a Series or DataFrame with a different index label in each row."
            )
    return Scorer(metric, sensitive_features, pos_label, reference)


@dataclass(frozen=True, eq=False)
class Scorer:
    metric: str | Metric
    groups: Any = field(repr=False)
    pos_label: Any
    reference: Any

    def __call__(
        self, estimator: Any, X: Any, y: Any, *, sensitive_features: Any = None, sample_weight: Any = None
    ) -> float:
        groups = self._groups_of(X) if sensitive_features is None else sensitive_features
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        extra = {"sensitive_features": groups} if getattr(last, "needs_sensitive_features", False) else {}
        name = self.metric.name if isinstance(self.metric, Metric) else self.metric
        is_overall = name in EVALUATION
        result = audit(
            y,
            estimator.predict(X, **extra),
            sensitive_features=groups,
            pos_label=self.pos_label,
            reference=self.reference,
            sample_weight=sample_weight,
            metrics=["disparate_impact" if is_overall or name == IMPACT_RATIO.name else self.metric],
            intersections=False,
            n_resamples=100,
        )
        if is_overall:
            return float(result.overall[name])
        return float(np.nan_to_num(-result.worst_gap(name).size, nan=_WORST_SCORE))

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sensitive_features", alias=True)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this when metadata routing is off."""
        return True

    def _groups_of(self, X: Any) -> Any:
        if self.groups is None or not isinstance(X, pd.DataFrame) or not X.index.isin(self.groups.index).all():
            raise InputError(
                "The scorer has no group for these rows. Either give fairsift.scorer sensitive_features with the same "
                "index as the DataFrame X, or call sklearn.set_config(enable_metadata_routing=True) and pass "
                "sensitive_features to fit."
            )
        return self.groups.loc[X.index]

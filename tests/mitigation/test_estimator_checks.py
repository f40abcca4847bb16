"""scikit-learn's own checks of an estimator, on every mitigator."""

import inspect

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from fairsift.mitigation import MITIGATORS

QUICK = {"estimator": LogisticRegression(), "n_steps": 60, "learning_rate": 0.05, "cv": 2, "n_jobs": 1, "max_cuts": 20}
QUICK_BY_METHOD = {"lfr": {"max_iter": 15}, "exponentiated_gradient": {"max_iter": 1, "bound": 0.5}}
EXPECTED_FAILURES = {}


def groups_of(X):
    """The checks pass no groups. These come from each row's first value, so they follow the row about."""
    try:
        first = np.asarray(X.toarray() if hasattr(X, "toarray") else X)[:, 0]
        return np.nan_to_num(first.astype(np.float32)).astype(np.float16).view(np.uint16) % 7 % 2
    except (ValueError, TypeError, IndexError):  # malformed on purpose, and the mitigator is to say so
        return np.arange(len(np.asarray(X))) % 2


def with_groups(kind):
    class WithGroups(kind):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, y, sensitive_features=groups_of(X), sample_weight=sample_weight)

        def _new_rows(self, X, sensitive_features):
            return super()._new_rows(X, groups_of(X))

    WithGroups.__name__ = WithGroups.__qualname__ = kind.__name__
    globals()[kind.__name__] = WithGroups  # where pickle looks for it
    settings = QUICK | QUICK_BY_METHOD.get(kind.name, {})
    return WithGroups(**{key: value for key, value in settings.items() if key in inspect.signature(kind).parameters})


def expected_failures(estimator):
    return EXPECTED_FAILURES


@pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")
@parametrize_with_checks(list(map(with_groups, MITIGATORS.values())), expected_failed_checks=expected_failures)
def test_estimator(estimator, check):
    check(estimator)

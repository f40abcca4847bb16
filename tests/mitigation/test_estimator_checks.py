"""scikit-learn's own checks of an estimator, on every mitigator."""

import inspect

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from fairsift.mitigation import MITIGATORS

QUICK = {"estimator": LogisticRegression(), "n_steps": 60, "learning_rate": 0.05, "cv": 2, "n_jobs": 1, "max_cuts": 20}
QUICK_BY_METHOD = {"lfr": {"max_iter": 15}, "exponentiated_gradient": {"max_iter": 2, "max_fits": 2, "bound": 0.5}}
OTHER_WORDS = "It is refused with a ValueError, in other words than the check looks for."
NOT_REPETITION = "Weights are sampling weights, scaled to a mean of 1. Folds, batches and group sizes count rows."
EXPECTED_FAILURES = {
    "check_all_zero_sample_weights_error": OTHER_WORDS,
    "check_classifier_not_supporting_multiclass": OTHER_WORDS,
    "check_classifiers_regression_target": OTHER_WORDS,
    "check_complex_data": "Complex labels have no order, so they are refused with a TypeError.",
    "check_sample_weight_equivalence_on_dense_data": NOT_REPETITION,
    "check_sample_weight_equivalence_on_sparse_data": NOT_REPETITION,
    "check_supervised_y_2d": "A y of one column is taken as it is, with no warning.",
}
TOO_FEW_FOR_REFIT = dict.fromkeys(
    [
        "check_dict_unchanged",
        "check_dont_overwrite_parameters",
        "check_f_contiguous_array_estimator",
        "check_fit2d_predict1d",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
    ],
    "The check's table has two rows of one outcome, and FairRefit's folds need three.",
)


def groups_of(X):
    """The checks pass no groups. These come from each row's first value, so they follow the row about."""
    try:
        first = np.asarray(X.toarray() if hasattr(X, "toarray") else X)[:, 0]
        return np.rint(np.nan_to_num(first.astype(float), posinf=0)) % 2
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
    return EXPECTED_FAILURES | (TOO_FEW_FOR_REFIT if estimator.name == "refit" else {})


@pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")
@parametrize_with_checks(list(map(with_groups, MITIGATORS.values())), expected_failed_checks=expected_failures)
def test_estimator(estimator, check):
    check(estimator)

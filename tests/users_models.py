"""Models as users build them, each with the kind of input that it is given."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import validate_data
from support import applicants
from xgboost import XGBClassifier

from fairsift.data.groups import encode_attribute
from fairsift.data.splits import cells_of, split_rows

TABLE = applicants(400)
NUMBERS, MIXED = TABLE[["merit", "club"]], TABLE[["town", "merit", "club"]]
CATEGORIES = MIXED.astype({"town": "category"})
# `club`, the proxy for the group, is absent in half of the rows. To XGBoost that is missing, and not 0.
SPARSE = sparse.csr_matrix(NUMBERS.assign(club=NUMBERS["club"].where(NUMBERS["club"] > 0.5, 0)))
TREES = {"n_estimators": 5, "max_depth": 3, "learning_rate": 0.5, "n_jobs": 1, "random_state": 0}
CATBOOST = {
    "iterations": 10,
    "depth": 3,
    "learning_rate": 0.5,
    "verbose": False,
    "allow_writing_files": False,
    "thread_count": 1,
}


class OnlyPredicts(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.inner_ = RidgeClassifier().fit(X, y, sample_weight=sample_weight)
        validate_data(self, X)  # records the columns' names
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(X)


@dataclass(frozen=True, eq=False)
class Case:
    estimator: Any
    X: Any
    labels: tuple = ("no", "yes")  # for those who were not hired, and those who were

    @property
    def y(self):
        return self._column("hired", np.array(self.labels)[(TABLE["hired"] == "yes").to_numpy(int)])

    @property
    def groups(self):
        return self._column("group", TABLE["group"].to_numpy(str))

    @property
    def reordered(self):
        return self.X[list(self.X.columns)[::-1]] if hasattr(self.X, "columns") else self.X

    @property
    def proxy(self):
        return "club" if hasattr(self.X, "columns") else "1"

    def rows(self, positions):
        return self.X.iloc[positions] if hasattr(self.X, "iloc") else self.X[positions]

    def fitted(self, positions=None):
        """The user's own fit."""
        positions = np.arange(len(TABLE)) if positions is None else positions
        return deepcopy(self.estimator).fit(self.rows(positions), np.asarray(self.y)[positions])

    def _column(self, name, values):
        return pl.Series(name, values) if isinstance(self.X, pl.DataFrame) else pd.Series(values, name=name)


def own_split(favored):
    """The training and test rows of a default run."""
    return split_rows(cells_of(np.asarray(favored), [encode_attribute("group", TABLE["group"])]), 0.3, 0)


def scaled_logit(**settings):
    return make_pipeline(StandardScaler(), LogisticRegression(**settings))


def by_name(classifier):
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough"), classifier)


CASES = {
    "pipeline": Case(by_name(LogisticRegression(class_weight={"no": 2, "yes": 1})), MIXED),
    "search": Case(GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [4]}, cv=2), NUMBERS),
    "calibrated": Case(CalibratedClassifierCV(scaled_logit(), cv=2, ensemble=False), NUMBERS.to_numpy()),
    "predict_only": Case(OnlyPredicts(), NUMBERS),
    "xgboost": Case(XGBClassifier(enable_categorical=True, **TREES), CATEGORIES, (0, 1)),
    "lightgbm": Case(LGBMClassifier(verbose=-1, **TREES), CATEGORIES),
    "catboost": Case(CatBoostClassifier(cat_features=["town"], **CATBOOST), MIXED),
    "imblearn": Case(make_resampling_pipeline(RandomUnderSampler(random_state=0), LogisticRegression()), NUMBERS),
    "sparse": Case(XGBClassifier(**TREES), SPARSE, (0, 1)),
    "polars": Case(LogisticRegression(), pl.from_pandas(NUMBERS), (1, 2)),
    "polars_text": Case(by_name(LogisticRegression()), pl.from_pandas(MIXED)),
}

"""What is saved loads again, decides the same, and holds only what deciding needs."""

import io
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import mlflow.pyfunc
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from support import applicants
from xgboost import XGBClassifier

import fairsift
from fairsift import InputError, mitigation
from fairsift.common.storage import write_together
from fairsift.data.labels import Labels
from fairsift.models import with_encoding
from fairsift.saving import FairModel, load_model, model_files

KINDS = list(mitigation.MITIGATORS.values())
QUICK = {"n_steps": 100, "max_iter": 5, "estimator": LogisticRegression()}
FEATURES = ["merit", "club", "town"]
TRAIN, NEW = applicants(), applicants(200, seed=1)
pytestmark = pytest.mark.filterwarnings("ignore::fairsift.mitigation.MitigationWarning")


def fitted(kind, rows=TRAIN, pos_label="yes"):
    settings = {name: value for name, value in QUICK.items() if name in kind._get_param_names()}
    return kind(**settings, pos_label=pos_label).fit(rows[FEATURES], rows["hired"], sensitive_features=rows["group"])


def saved(model):
    write_together(Path("model"), model_files(model))
    return load_model("model").estimator


@pytest.mark.parametrize("pos_label", ["yes", "no"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_mitigator_decides_the_same_after_saving(kind, pos_label, here):
    fair = fitted(kind, pos_label=pos_label)
    expected = fair.predict(NEW[FEATURES], sensitive_features=NEW["group"]).tolist()
    for model in (FairModel.of(fair), FairModel.of(fair, TRAIN[FEATURES])):
        assert saved(model).predict(NEW).tolist() == expected
        assert saved(model).predict(NEW[FEATURES], sensitive_features=NEW["group"]).tolist() == expected
        assert pickle.loads(pickle.dumps(model)).predict(NEW).tolist() == expected
        assert mlflow.pyfunc.load_model("model").predict(NEW.astype(str)).tolist() == expected
    pickled = Path("model/data/fair_model/estimators.pkl").read_bytes()
    assert b"fairsift" not in pickled
    assert isinstance(pickle.loads(pickled), list)
    json.loads(Path("model/data/fair_model/model.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("kind", [mitigation.FairThresholds, mitigation.RejectOption, mitigation.Reweighing])
def test_the_size_does_not_grow_with_the_training_rows(kind):
    small, large = (sum(map(len, model_files(FairModel.of(fitted(kind, applicants(n)))).values())) for n in (200, 5000))
    assert large < 1.05 * small


def test_our_encoder_deep_in_a_users_model_is_not_pickled(here):
    search = GridSearchCV(with_encoding(LogisticRegression()), {"classify__C": [0.1, 1]})
    search.fit(TRAIN[FEATURES], TRAIN["hired"])
    model = saved(FairModel.of(search, TRAIN[FEATURES], Labels("no", "yes")))
    assert model.predict(NEW).tolist() == search.predict(NEW[FEATURES]).tolist()
    assert b"fairsift" not in Path("model/data/fair_model/estimators.pkl").read_bytes()


@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray, sparse.csr_matrix, pl.from_pandas])
@pytest.mark.parametrize("is_subset", [False, True])
def test_it_takes_the_kind_of_input_that_it_was_fitted_on(convert, is_subset, here):
    names = ["club", "score", "merit"]
    used, (train, new) = names[::2] if is_subset else names, (rows[names].clip(lower=0) for rows in (TRAIN, NEW))
    own = XGBClassifier(n_estimators=5).fit(convert(train[used]), TRAIN["hired"].eq("yes").astype(int))
    subset = (used if hasattr(convert(train), "columns") else [0, 2]) if is_subset else None
    model, expected = FairModel.of(own, convert(train), Labels(0, 1), columns=subset), own.predict(convert(new[used]))
    joblib.dump(model, stored := io.BytesIO())
    stored.seek(0)
    for copy in (model, saved(model), joblib.load(stored)):
        assert copy.predict(convert(new)).tolist() == copy.predict(new).tolist() == expected.tolist()
    assert mlflow.pyfunc.load_model("model").predict(new).tolist() == expected.tolist()
    assert "xgboost" in Path("model/requirements.txt").read_text()
    if hasattr(convert(train), "columns"):
        assert model.predict(convert(new[names[::-1]].assign(extra=1))).tolist() == expected.tolist()
    with pytest.raises(InputError, match="column"):
        model.predict(convert(new[["club"]]))


def test_a_rule_by_group_says_how_to_give_the_group():
    with pytest.raises(InputError, match="sensitive_features"):
        FairModel.of(fitted(mitigation.FairThresholds)).predict(NEW[FEATURES])


def test_a_model_made_of_rows_is_known():
    X, y = TRAIN[["merit"]], TRAIN["hired"] == "yes"
    assert FairModel.of(with_encoding(KNeighborsClassifier()).fit(X, y), X).holds_training_rows()
    assert not FairModel.of(LogisticRegression().fit(X, y), X).holds_training_rows()


LOADING = """
import json, logging, os, sys, warnings
from importlib.metadata import packages_distributions
import mlflow.pyfunc, pandas
state = lambda: (dict(os.environ), logging.getLogger("mlflow").level, sorted(os.listdir()))
before, modules = state(), set(sys.modules)
mlflow.pyfunc.load_model("model").predict(pandas.read_csv("new.csv"))
assert state() == before
homes = packages_distributions()
print(json.dumps([homes[name][0] for name in set(sys.modules) - modules if name in homes]))
"""


def test_loading_has_no_side_effect_and_needs_only_its_requirements(here):
    from importlib.metadata import requires

    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    fair = mitigation.FairThresholds(XGBClassifier(n_estimators=3), pos_label="yes")
    saved(FairModel.of(fair.fit(TRAIN[FEATURES], TRAIN["hired"], sensitive_features=TRAIN["group"])))
    NEW.to_csv("new.csv")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    environment["MLFLOW_DISABLE_TELEMETRY"] = "true"
    ended = subprocess.run([sys.executable, "-c", LOADING], env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    installed, waiting = {"fairsift"}, Path("model/requirements.txt").read_text().split()
    while waiting:
        needed = Requirement(waiting.pop())
        name = canonicalize_name(needed.name)
        if name not in installed and (needed.marker is None or needed.marker.evaluate({"extra": ""})):
            installed.add(name)
            waiting += requires(name) or []
    imported = set(map(canonicalize_name, json.loads(ended.stdout)))
    assert "xgboost" in imported
    assert imported <= installed


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("convert", [pd.DataFrame, np.asarray])
def test_a_runs_plain_model_gives_the_users_labels(pos_label, convert, here):
    X, y = convert(TRAIN[["merit", "club"]]), TRAIN["hired"].eq("yes").astype(int)
    groups = np.arange(len(y)) % 2  # no gap, and so no fix
    model = fairsift.run(LogisticRegression(), X, y, sensitive_features=groups, pos_label=pos_label).model
    assert model.labels.favorable == pos_label
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    assert (saved(model).predict(X) == LogisticRegression().fit(X, y).predict(X)).mean() > 0.95

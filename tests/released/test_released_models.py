"""Models that 0.1.0 saved or pickled open, and decide as they did."""

import io
import json
from pathlib import Path

import joblib
import mlflow.pyfunc
import pandas as pd
import pytest
from sklearn.base import clone

from fairsift.saving import load_model, model_files
from fairsift.tracking.writing import on_disk

METHODS = [
    "thresholds",
    "reweighing",
    "lfr",
    "adversarial",
    "exponentiated_gradient",
    "calibrated_odds",
    "reject_option",
]
SAVED = [*METHODS, "xgboost_zero_bands", "xgboost_zero_reweighing"]
PICKLED = [*METHODS, "worst_pair", "prefit", "zero_thresholds", "zero_reweighing"]
FEATURES = ["income", "age", "region", "applied"]


def read(name):
    return pd.read_csv(name, dtype={"region": str}, parse_dates=["applied"])


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_model_decides_the_same(name, decisions, cli):
    expected, folder = decisions[f"model/{name}"].tolist(), f"out/{name}/model"
    ended = cli("predict", f"model_uri={folder}", "input=new.csv", "output=decided.csv")
    assert ended.status == 0, ended.err
    assert pd.read_csv("decided.csv")["prediction"].tolist() == expected
    rows = pd.read_csv("new.csv", dtype=str, keep_default_na=False)
    assert mlflow.pyfunc.load_model(folder).predict(rows).tolist() == expected
    with on_disk(model_files(load_model(folder).estimator)) as saved_again:
        assert load_model(saved_again).predict(rows).tolist() == expected


@pytest.mark.parametrize("name", PICKLED)
def test_a_pickled_mitigator_decides_the_same(name, decisions):
    fair, rows, expected = joblib.load(f"pickles/{name}.joblib"), read("new.csv"), decisions[f"pickle/{name}"].tolist()
    assert fair.predict(rows[FEATURES], sensitive_features=rows["sex"]).tolist() == expected
    assert fair.favorable_score(rows[FEATURES], sensitive_features=rows["sex"]).std() > 0
    joblib.dump(fair, again := io.BytesIO())
    again.seek(0)
    assert joblib.load(again).predict(rows[FEATURES], sensitive_features=rows["sex"]).tolist() == expected
    assert clone(fair).get_params().keys() == fair.get_params().keys()
    assert load_model(f"pickles/{name}.joblib").predict(rows).tolist() == expected


def test_pickled_thresholds_keep_what_the_manual_showed(released):
    fair = joblib.load("pickles/thresholds.joblib")
    assert fair.feasible_
    assert fair.thresholds_["female"] < fair.thresholds_["male"]
    assert fair.frontier_["accuracy"].is_monotonic_increasing
    assert len(fair.frontier_) > 1


def test_the_example_and_its_plain_model_decide_the_same(decisions, cli):
    rows = pd.read_csv("example_new.csv")
    decided = joblib.load("pickles/example.joblib").predict(rows, sensitive_features=rows["sex"])
    assert decided.tolist() == decisions["pickle/example"].tolist()
    assert joblib.load("pickles/plain.joblib").predict(read("new.csv")).tolist() == decisions["pickle/plain"].tolist()
    for name, table in (("plain", "new.csv"), ("example", "example_new.csv")):
        ended = cli("predict", f"model_uri=pickles/{name}.joblib", f"input={table}", "output=decided.csv")
        assert ended.status == 0, ended.err
        assert pd.read_csv("decided.csv")["prediction"].tolist() == decisions[f"pickle/{name}"].tolist()


def test_the_uri_in_an_old_result_still_leads_to_its_model(released_stores, decisions, cli):
    uri = json.loads(Path("out/thresholds/result.json").read_text())["model_uri"]
    assert uri.startswith("runs:/")
    ended = cli("predict", f"model_uri={uri}", "input=new.csv", "output=decided.csv")
    assert ended.status == 0, ended.err
    assert pd.read_csv("decided.csv")["prediction"].tolist() == decisions["model/thresholds"].tolist()

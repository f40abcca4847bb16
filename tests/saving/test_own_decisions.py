"""However a model learned a column, it decides a file as it decides the user's own frame, or the doubt is named."""

import json
from pathlib import Path

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from support import result_in
from xgboost import XGBClassifier

import fairsift
from fairsift.saving import deciding, model_files
from fairsift.tracking.writing import on_disk

ROLES = ("dataset.target=y", "dataset.favorable=1", "dataset.sensitive=sex", "tracking.enabled=false")
CITIES = ["Bonn", "Köln", "Ulm", "Zell"]


def table_of(values, dtype=object):
    """Every other value is favoured."""
    rng = np.random.default_rng(0)
    codes = rng.integers(len(values), size=200)
    column = pd.Series(np.array(values, dtype=object)[codes], dtype=dtype)
    return pd.DataFrame({"c": column, "n": rng.normal(size=200), "sex": rng.choice(["f", "m"], 200), "y": codes % 2})


def trees(**settings):
    return XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1, **settings)


def encoded(*steps):
    encoder = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((encoder, ["c"])), DecisionTreeClassifier())


def save(model, rows):
    joblib.dump(model.fit(rows[["c", "n"]], rows["y"]), "model.joblib")
    assert (model.predict(rows[["c", "n"]]) == rows["y"]).all()
    return model


@pytest.fixture
def outcome(cli, monkeypatch):
    """What `predict` and `audit` make of the rows: "right", or their error."""
    monkeypatch.setattr(deciding, "_BATCH_ROWS", 66)  # the last batch has two rows

    def call(rows, uri="model.joblib", file="rows.csv"):
        rows.to_csv(file, index=False) if file.endswith("csv") else rows.to_parquet(file)
        predicted = cli("predict", f"model_uri={uri}", f"input={file}", "output=decided.parquet")
        audited = cli("audit", f"model_uri={uri}", f"dataset.path={file}", *ROLES, "explain=none", "output_dir=out")
        if predicted.status or audited.status:
            assert (predicted.status, audited.status, predicted.err) == (2, 2, audited.err)
            return predicted.err
        assert pd.read_parquet("decided.parquet")["prediction"].tolist() == rows["y"].tolist()
        assert [group["fp"] + group["fn"] for group in result_in()["audit"]["groups"]] == [0, 0]
        return "right"

    return call


@pytest.mark.parametrize("values", [["true", "false"], ["1.5", "-2.0"], ["1e3", "2E1"], ["01", "1"], ["x", "NA"]])
@pytest.mark.parametrize("library", ["sklearn", "xgboost"])
def test_text_that_pandas_would_misread(values, library, outcome):
    rows = table_of(values, "category" if library == "xgboost" else "str")
    save(trees() if library == "xgboost" else encoded(SimpleImputer(strategy="most_frequent")), rows)
    assert outcome(rows) == "right"


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize("gap", [None, np.nan], ids=str)
@pytest.mark.parametrize("is_imputed", [False, True])
def test_gaps_are_none_or_nan_as_in_training(file, gap, is_imputed, outcome):
    rows = table_of(["a", gap, "b"])
    steps = [SimpleImputer(missing_values=gap, strategy="constant", fill_value="?")] if is_imputed else []
    model = save(encoded(*steps), rows)
    assert outcome(rows, file=file) == "right"
    stages = {"method": None, "mitigation": None, "explain": None, "scan": False, "prefit": True}
    report = fairsift.run(model, rows[["c", "n"]], rows["y"], sensitive_features=rows["sex"], **stages)
    with on_disk(model_files(report.model)) as folder:
        assert outcome(rows, folder, file) == "right"


@pytest.mark.parametrize("values", [CITIES, ["北京", "上海", "广州", "深圳"]], ids=["german", "chinese"])
@pytest.mark.parametrize("uri", ["model.joblib", "booster"])
def test_xgboost_never_takes_a_category_that_is_not_ascii_for_another(values, uri, outcome):
    rows = table_of(values, "category")
    model = save(trees(), rows)
    assert outcome(rows) == "right"
    if uri == "booster":
        mlflow.xgboost.save_model(model.get_booster(), uri, pip_requirements=[])
    assert "by position" in outcome(rows[rows["c"] != values[1]], uri)


def test_xgboost_finds_ascii_categories_in_any_order_and_any_subset(outcome):
    rows = table_of(["low", "mid", "high"], pd.CategoricalDtype(["low", "mid", "high"]))
    save(trees(), rows)
    assert outcome(rows) == outcome(rows[rows["c"] != "low"]) == "right"


def test_xgboost_that_recorded_no_categories_is_refused(outcome):
    rows = table_of(["low", "mid", "high"], pd.CategoricalDtype(["low", "mid", "high"]))
    saved = json.loads(save(trees(), rows).get_booster().save_raw("json"))
    del saved["learner"]["gradient_booster"]["model"]["cats"]  # which is how earlier versions wrote it
    Path("old.json").write_text(json.dumps(saved))
    old = XGBClassifier()
    old.load_model("old.json")
    joblib.dump(old, "model.joblib")
    assert "did not record the categories of 'c'" in outcome(rows)


def test_xgboost_that_was_given_codes_gets_codes(outcome):
    rows = table_of([1, 4, 7, 10], int)
    save(trees(feature_types=["c", "q"]), rows)
    assert outcome(rows) == "right"

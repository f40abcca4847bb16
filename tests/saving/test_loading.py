"""Users' own models, saved with plain MLflow or joblib calls, decide a file as their own `predict` does."""

import io
from pathlib import Path

import joblib
import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier
from hypothesis import given
from hypothesis import strategies as st
from mlflow.models import infer_signature
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import result_in
from users_models import CATBOOST

from fairsift import InputError
from fairsift.saving import load_model
from fairsift.saving.columns import Column

QUICK = {"pip_requirements": []}
pytestmark = pytest.mark.filterwarnings("ignore:Hint. Inferred schema", "ignore:.*input example")


@pytest.fixture
def rows(here):
    rng = np.random.default_rng(0)
    code, years = rng.integers(4, size=400), rng.integers(30, size=400)
    table = pd.DataFrame(
        {
            "id": np.arange(400) + 2**62,
            "post code": np.array(["01234", "NA", "1234", "00501"])[code],
            "years": years,
            "income": rng.normal(size=400).round(3),
            "owner": rng.random(400) < 0.5,
        }
    )
    table["repaid"] = (2 * (code % 2) + years / 15 + table["income"] + table["owner"] > 2.5).astype(int)
    table[table.columns[::-1]].to_csv("rows.csv", index=False)
    table.to_parquet("rows.parquet")
    return table


@pytest.fixture
def X(rows):
    return rows[["post code", "years", "income", "owner"]]


@pytest.fixture
def pipeline(X, rows):
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["post code"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression()).fit(X, rows["repaid"].map({0: "no", 1: "yes"}))


@pytest.fixture
def decide(cli):
    def call(uri, file="rows.csv"):
        ended = cli("predict", f"model_uri={uri}", f"input={file}", "output=decided.parquet")
        assert ended.status == 0, ended.err
        return pd.read_parquet("decided.parquet")["prediction"].tolist()

    return call


def test_every_way_to_name_a_model(pipeline, X, store, decide, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.tracking_uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    with mlflow.start_run() as run:
        info = mlflow.sklearn.log_model(
            pipeline, name="m", signature=infer_signature(X), serialization_format="cloudpickle", **QUICK
        )
    mlflow.register_model(info.model_uri, "loans")
    store.set_registered_model_alias("loans", "champion", 1)
    mlflow.sklearn.save_model(pipeline, "unsigned", serialization_format="cloudpickle", **QUICK)
    joblib.dump(pipeline, "model.joblib")
    uris = [info.model_uri, f"runs:/{run.info.run_id}/m", "models:/loans/1", "models:/loans@champion"]
    for uri in (*uris, "unsigned", "model.joblib"):
        assert decide(uri) == pipeline.predict(X).tolist(), uri
    assert decide("model.joblib", "rows.parquet") == pipeline.predict(X).tolist()
    assert hasattr(clone(load_model("models:/loans@champion").estimator), "predict_proba")


@pytest.mark.parametrize("flavor", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("is_signed", [True, False])
def test_native_categories(flavor, is_signed, X, rows, decide):
    X = X.assign(**{"post code": X["post code"].replace({"01234": "a", "NA": "b", "1234": "c", "00501": "d"})})
    X.iloc[::-1].iloc[:50].to_csv("some.csv", index=False)
    typed = X.astype({"post code": "category", "years": "category"})
    if flavor == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, min_data_per_group=5)
    model.fit(typed, rows["repaid"])
    getattr(mlflow, flavor).save_model(model, "model", signature=infer_signature(X) if is_signed else None, **QUICK)
    assert type(load_model("model").estimator) is type(model)
    assert decide("model", "some.csv") == model.predict(typed).tolist()[::-1][:50]


@pytest.mark.parametrize("learned_as", [str, int])
def test_catboost_gets_its_codes_as_it_learned_them_or_the_doubt_is_named(learned_as, rows, decide, cli):
    rows = rows.replace({"post code": {"NA": "777", "1234": "55"}}).assign(sex=rows["id"] % 2)
    rows[rows.columns[::-1]].to_csv("rows.csv", index=False)
    typed = rows.astype({"post code": learned_as})
    typed.to_parquet("rows.parquet")
    X = typed[["post code", "years", "income"]]
    model = CatBoostClassifier(**CATBOOST).fit(X, rows["repaid"], cat_features=["post code", "years"])
    mlflow.catboost.save_model(model, "signed", signature=infer_signature(X), **QUICK)
    joblib.dump(model, "model.joblib")
    assert hasattr(load_model("signed").estimator, "predict_proba")
    assert decide("signed") == decide("model.joblib", "rows.parquet") == model.predict(X).tolist()

    roles = ("dataset.target=repaid", "dataset.favorable=1", "dataset.sensitive=sex", "tracking.enabled=false")
    for uri, file in (("signed", "rows.csv"), ("model.joblib", "rows.parquet")):
        ended = cli("audit", f"model_uri={uri}", f"dataset.path={file}", *roles, "explain=none", "output_dir=out")
        assert ended.status == 0, ended.err
        favored = {row["group"]: row["tp"] + row["fp"] for row in result_in()["audit"]["groups"]}
        assert favored == {str(sex): model.predict(X[rows["sex"] == sex]).sum() for sex in (0, 1)}
    for words in (("predict", "input=rows.csv", "output=o.csv"), ("audit", "dataset.path=rows.csv", *roles)):
        assert "as text or as numbers" in cli(*words, "model_uri=model.joblib").err


class NearBy:
    """It names its column, and shows nothing of the type."""

    feature_names_in_ = ("post code",)

    def predict(self, X):
        return X["post code"].isin(["01234", "00501"]).astype(int).to_numpy()


@pytest.mark.parametrize("file", ["t.parquet", "t.feather", "t.jsonl"])
def test_text_in_a_file_with_types_stays_text_for_every_command(file, rows, decide, cli):
    rows = rows.replace({"post code": {"NA": "777"}}).assign(sex=rows["id"] % 2).drop(columns="id")
    rows.to_parquet("t.parquet"), rows.to_feather("t.feather"), rows.to_json("t.jsonl", orient="records", lines=True)
    joblib.dump(NearBy(), "model.joblib")
    assert decide("model.joblib", file) == NearBy().predict(rows).tolist()
    roles = ("dataset.target=repaid", "dataset.favorable=1", "dataset.sensitive=sex", "tracking.enabled=false")
    for command in (["audit"], ["run", "method=none", "mitigation=none"]):
        ended = cli(*command, "model_uri=model.joblib", f"dataset.path={file}", *roles, "output_dir=out")
        assert ended.status == 0, ended.err
        favored = {row["group"]: row["tp"] + row["fp"] for row in result_in()["audit"]["groups"]}
        assert favored == {str(sex): NearBy().predict(rows[rows["sex"] == sex]).sum() for sex in (0, 1)}


def test_rows_that_the_model_refuses_are_bad_input(rows, cli):
    X = rows[["post code", "years"]].replace({"post code": {"NA": "x", "1234": "y"}})
    joblib.dump(CatBoostClassifier(cat_features=[0], **CATBOOST).fit(X, rows["repaid"]), "model.joblib")
    X.mask(X == "x").assign(repaid=rows["repaid"], sex=rows["id"] % 2).to_csv("gaps.csv", index=False)
    data = ("dataset.path=gaps.csv", "dataset.target=repaid", "dataset.favorable=1", "dataset.sensitive=sex")
    for words in (
        ("audit", "model_uri=model.joblib", *data),
        ("predict", "model_uri=model.joblib", "input=gaps.csv", "output=o.csv"),
        ("run", "model._target_=catboost.CatBoostClassifier", "model.cat_features=[0]", *data),
    ):
        ended = cli(*words, "tracking.enabled=false")
        assert (ended.status, "NaN values should be converted" in ended.err) == (2, True), ended.err


def test_catboost_that_was_fitted_on_an_array(rows, decide):
    X = rows[["years", "income"]]
    model = CatBoostClassifier(**CATBOOST).fit(X.to_numpy(), rows["repaid"])
    joblib.dump(model, "model.joblib")
    X.to_csv("two.csv", index=False)
    assert decide("model.joblib", "two.csv") == model.predict(X.to_numpy()).tolist()


def test_a_python_model_gets_the_types_of_its_signature(X, decide):
    class Rule(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            is_near = model_input["post code"].isin(["01234", "NA"])
            return pd.DataFrame({"ok": is_near & model_input["owner"] & (model_input["years"] % 2 == 0)})

    mlflow.pyfunc.save_model("model", python_model=Rule(), signature=infer_signature(X), **QUICK)
    assert decide("model") == Rule().predict(None, X)["ok"].tolist()


def test_a_model_of_unnamed_columns_takes_just_as_many(rows, decide, cli):
    model = LogisticRegression().fit(rows[["years", "income"]].to_numpy(), rows["repaid"])
    joblib.dump(model, "model.joblib")
    rows[["years", "income"]].to_csv("two.csv", index=False)
    assert decide("model.joblib", "two.csv") == model.predict(rows[["years", "income"]].to_numpy()).tolist()
    assert "2 unnamed columns" in cli("predict", "model_uri=model.joblib", "input=rows.csv", "output=o.csv").err


CELLS = st.sampled_from(["1", "-2", "007", "0.5", "1e3", "", "NA", "null", "True", "false", "x", "1,5", str(2**62 + 1)])


@given(st.lists(CELLS, min_size=1, max_size=6), st.integers(0, 6))
def test_an_untyped_column_is_read_as_pandas_reads_it_however_it_is_cut(cells, cut):
    text = pd.DataFrame({"a": cells, "b": 0}).to_csv(index=False)
    expected, column = pd.read_csv(io.StringIO(text))["a"], Column("a")
    whole = pd.Series(cells, dtype="category", name="a")
    settled = column.settled([clue for part in (whole[:cut], whole[cut:]) for clue in column.clues(part, ".")], ".")
    for reader in (column, settled):
        pd.testing.assert_series_equal(reader.read(whole, ".", None), expected)


def test_what_is_no_model_is_refused_with_the_cause(here):
    Path("out/model").mkdir(parents=True)
    Path("broken.joblib").write_text("name,sex\n")
    Path("foreign.pkl").write_bytes(b"cnot_installed\nModel\n.")
    joblib.dump({"model": 1}, "dict.joblib")
    for uri, message in {
        "absent": "no model at",
        "out": "Did you mean 'out/model'",
        "broken.joblib": "could not be loaded",
        "foreign.pkl": "needs the module 'not_installed'",
        "dict.joblib": "no predict",
        "models:/loans/1": "no MLflow store",
    }.items():
        with pytest.raises(InputError, match=message):
            load_model(uri)

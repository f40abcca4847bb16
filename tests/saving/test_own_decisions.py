"""However a model learned a column, it decides a file as it decides the user's own frame, or the doubt is named."""

import json
from pathlib import Path

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from support import BARE, result_in
from users_models import CATBOOST
from xgboost import XGBClassifier

import fairsift
from fairsift.common.storage import write_together
from fairsift.mitigation import Reweighing
from fairsift.saving import FairModel, deciding, model_files

ROLES = ("dataset.target=y", "dataset.favorable=1", "dataset.sensitive=sex", "tracking.enabled=false")
AS_IT_IS = {"method": None, "mitigation": None, "explain": None, "scan": False, "prefit": True}
CITIES = ["Bonn", "Köln", "Ulm", "Zell"]


def table_of(values, dtype=object, n_rows=200):
    """Every other value is favoured."""
    rng = np.random.default_rng(0)
    codes = rng.integers(len(values), size=n_rows)
    column = pd.Series(np.array(values, dtype=object)[codes], dtype=dtype)
    return pd.DataFrame(
        {"c": column, "n": rng.normal(size=n_rows), "sex": rng.choice(["f", "m"], n_rows), "y": codes % 2}
    )


def trees(**settings):
    return XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1, **settings)


def encoded(*steps):
    encoder = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((encoder, ["c"])), DecisionTreeClassifier())


def save(model, rows):
    joblib.dump(model.fit(rows[["c", "n"]], rows["y"]), "model.joblib")
    assert (model.predict(rows[["c", "n"]]) == rows["y"]).all()
    return model


def works_from_python(model, rows):
    report = fairsift.run(model, rows[["c", "n"]], rows["y"], sensitive_features=rows["sex"], **AS_IT_IS)
    is_audited_right = not report.audit.groups[["fp", "fn"]].to_numpy().any()
    return is_audited_right and report.model.predict(rows).tolist() == rows["y"].tolist()


@pytest.fixture
def outcome(cli, monkeypatch):
    """What `predict`, `audit` and the model that `run` saves make of the rows: "right", or their error."""
    monkeypatch.setattr(deciding, "_BATCH_ROWS", 66)  # the last batch has two rows

    def call(rows, uri="model.joblib", file="rows.csv"):
        rows.to_csv(file, index=False) if file.endswith("csv") else rows.to_parquet(file)
        predicted = cli("predict", f"model_uri={uri}", f"input={file}", "output=decided.parquet")
        audited = cli("audit", f"model_uri={uri}", f"dataset.path={file}", *ROLES, "explain=none", "output_dir=out")
        if predicted.status or audited.status:
            assert (predicted.status, audited.status, predicted.err.endswith(audited.err)) == (2, 2, True)
            return predicted.err
        assert pd.read_parquet("decided.parquet")["prediction"].tolist() == rows["y"].tolist()
        assert [group["fp"] + group["fn"] for group in result_in()["audit"]["groups"]] == [0, 0]
        ended = cli("run", f"model_uri={uri}", f"dataset.path={file}", *ROLES, *BARE[1:], "output_dir=again")
        assert ended.status == 0, ended.err
        assert cli("predict", "model_uri=again/model", f"input={file}", "output=again.parquet").status == 0
        assert pd.read_parquet("again.parquet")["prediction"].tolist() == rows["y"].tolist()
        assert mlflow.pyfunc.load_model("again/model").predict(rows).tolist() == rows["y"].tolist()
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
    report = fairsift.run(model, rows[["c", "n"]], rows["y"], sensitive_features=rows["sex"], **AS_IT_IS)
    write_together(Path("saved"), model_files(report.model))
    assert outcome(rows, "saved", file) == "right"


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([True, False], bool),
        ([3, 10, 2], int),
        ([2**62, 2**62 + 1], int),
        ([3, 10, 2], "category"),
        (["own", "Own", "rent", "rent "], "category"),
    ],
)
def test_booleans_whole_numbers_and_near_spellings_keep_their_type(values, dtype, outcome):
    rows = table_of(values, dtype)
    rows["c"] = rows["c"].cat.rename_categories(rows["c"].cat.categories.tolist()) if dtype == "category" else rows["c"]
    save(trees() if dtype == "category" else encoded(), rows)
    assert outcome(rows) == "right"


@pytest.mark.parametrize("interface", ["library", "command"])
def test_the_saved_model_knows_values_that_the_audited_rows_lack(interface, cli):
    rows = table_of(["a", "b", "c", "NA", "d", None])
    model, audited = save(encoded(), rows), rows[rows["c"].isin(["a", "b"])]
    rows.to_csv("all.csv", index=False)
    if interface == "command":
        audited.to_csv("some.csv", index=False)
        assert (
            cli("run", "model_uri=model.joblib", "dataset.path=some.csv", *ROLES, *BARE[1:], "output_dir=.").status == 0
        )
    else:
        report = fairsift.run(model, audited[["c", "n"]], audited["y"], sensitive_features=audited["sex"], **AS_IT_IS)
        write_together(Path("model"), model_files(report.model))
    assert cli("predict", "model_uri=model", "input=all.csv", "output=decided.csv").status == 0
    assert pd.read_csv("decided.csv")["prediction"].tolist() == rows["y"].tolist()


def test_a_run_on_a_model_of_ours_or_a_python_model_saves_one_that_decides_alike(cli, outcome):
    class Rule(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return model_input["c"].isin(["NA", "01"]).astype(int)

    rows = table_of(["x", "NA", "1", "01"], "str")
    signature = mlflow.models.infer_signature(rows[["c"]])
    mlflow.pyfunc.save_model("python", python_model=Rule(), signature=signature, pip_requirements=[])
    assert outcome(rows, "python") == "right"
    rows = table_of(["x", "NA", "own", "rent"], "str")
    rows.to_csv("t.csv", index=False)
    words = ("dataset.path=t.csv", "dataset.features=[c,n]", *ROLES, *BARE, "output_dir=ours")
    assert cli("run", *words).status == 0
    assert outcome(rows.replace("own", " OWN"), "ours/model") == "right"


@pytest.mark.parametrize("values", [CITIES, ["北京", "上海", "广州", "深圳"]], ids=["german", "chinese"])
@pytest.mark.parametrize("uri", ["model.joblib", "booster"])
def test_xgboost_never_takes_a_category_that_is_not_ascii_for_another(values, uri, outcome):
    rows = table_of(values, "category")
    model = save(trees(), rows)
    assert outcome(rows) == "right"
    if uri == "booster":
        mlflow.xgboost.save_model(model.get_booster(), uri, pip_requirements=[])
    assert "by position" in outcome(rows[rows["c"] != values[1]], uri)
    assert works_from_python(model, rows[rows["c"] != values[1]])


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
    assert works_from_python(old, rows[rows["c"] != "low"])


def test_catboost_codes_that_a_file_leaves_in_doubt_work_from_python(outcome):
    rows = table_of(["01", "1"], "str")
    model = save(CatBoostClassifier(cat_features=["c"], **CATBOOST), rows)
    assert "as text or as numbers" in outcome(rows)
    assert works_from_python(model, rows)


def test_xgboost_that_was_given_codes_gets_codes(outcome):
    rows = table_of([1, 4, 7, 10], int)
    save(trees(feature_types=["c", "q"]), rows)
    assert outcome(rows) == "right"


@pytest.mark.parametrize(
    ("estimator", "values", "dtype"),
    [
        (trees(), CITIES, "category"),
        (trees(), [*CITIES, "x", "NA"], "str"),
        (trees(max_cat_threshold=200, min_child_weight=0), [f"é{number}" for number in range(120)], "category"),
        (CatBoostClassifier(cat_features=["c"], **CATBOOST), ["01", "1", "02", "2"], "str"),
        (CatBoostClassifier(cat_features=["c"], **CATBOOST), ["01", "1", "02", "2"], object),
    ],
    ids=["categories", "text", "many", "codes", "objects"],
)
def test_a_logged_mitigator_decides_files_and_single_requests_as_it_does_itself(estimator, values, dtype, cli):
    rows = table_of(values, dtype, 50 * len(values))
    fair = Reweighing(estimator).fit(rows[["c", "n"]], rows["y"], sensitive_features=rows["sex"])
    some = rows[rows["c"] != values[1]][:20]
    expected = fair.predict(some[["c", "n"]]).tolist()
    some.to_csv("some.csv", index=False)
    joblib.dump(fair, "fair.joblib")
    write_together(Path("model"), model_files(FairModel.of(fair)))
    for uri in ("model", "fair.joblib"):
        ended = cli("predict", f"model_uri={uri}", "input=some.csv", "output=decided.csv")
        assert ended.status == 0, ended.err
        assert pd.read_csv("decided.csv")["prediction"].tolist() == expected
    served = mlflow.pyfunc.load_model("model")
    assert [served.predict(pd.DataFrame([row]))[0] for row in some[["c", "n"]].to_dict("records")] == expected


def test_a_logged_mitigator_lists_no_identifiers():
    rows = table_of(["a", "b"]).assign(mail=pd.Categorical([f"client{number}@example.org" for number in range(200)]))
    fair = Reweighing(encoded()).fit(rows[["c", "mail"]], rows["y"], sensitive_features=rows["sex"])
    assert not [name for name, content in model_files(FairModel.of(fair)).items() if b"example.org" in content]

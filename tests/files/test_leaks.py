"""No value of a column that identifies people is written anywhere."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import OWN_FILE, applicants

import fairsift
from fairsift import InputError
from fairsift.data.identifiers import identifying_columns

CLIENT = np.arange(600) % 40
PRIVATE = {
    "contact": [f"zq{n}@example.org" for n in CLIENT],
    "customer_id": 73519000 + 7 * CLIENT,
    "who": [f"Zq{'abcdefgh'[n % 8]} Zq{'abcde'[n // 8]}" for n in CLIENT],
}
TABLE = applicants().assign(**PRIVATE)
FEATURES = ["merit", "club", *PRIVATE]
SECRETS = {str(value).encode() for values in PRIVATE.values() for value in values}


def assert_no_secret(printed, *inputs):
    written = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.name not in inputs}
    assert any(path.suffix == ".html" for path in written)
    for place, content in {"the terminal": printed.encode(), **written}.items():
        assert not [secret for secret in SECRETS if secret in content], place


def own_model():
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(PRIVATE)), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression()).fit(TABLE[FEATURES], TABLE["hired"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *PRIVATE.items(),
        ("x", [f"{'ab'[n % 2]}@example.org" for n in CLIENT]),
        ("remark", [f"write to c{n}@example.org" if n > 30 else f"seen {n}" for n in CLIENT]),
        ("x", [f"(212) 555-01{n:02}" for n in CLIENT]),
        ("x", [f"C-{n:05}" for n in CLIENT]),
        ("x", [f"word{'abcdefghij'[n % 10]}{'klmnopqrstuvwxyzABCD'[n // 10 % 20]}" for n in range(600)]),
        ("Surname", [f"zq{n}" for n in CLIENT]),
        ("client_name", [f"zq{n % 4}" for n in CLIENT]),
        ("applicantNo", np.where(CLIENT == 3, np.nan, CLIENT)),
        ("x", np.arange(600)),
    ],
)
def test_a_column_identifies_people_even_where_its_values_repeat(name, values):
    table = pd.DataFrame({name: values})
    assert list(identifying_columns(table)) == [name]
    assert not identifying_columns(table, keep=[name])


def test_ordinary_columns_do_not():
    numbers = dict.fromkeys(["PAID", "number_of_clients", "address", "age", "no_claims"], CLIENT)
    texts = {"county_name": [f"place {'abcdefgh'[n % 8]}{n // 8}" for n in CLIENT]}
    few = {"branch_id": CLIENT % 12, "contact": np.take(["cellular", "telephone"], CLIENT % 2)}
    assert not identifying_columns(pd.DataFrame(numbers | texts | few))


@pytest.mark.parametrize("name", ["adult", "bank", "compas", "german", "students"])
def test_no_feature_of_the_study_data_does(study, name):
    assert not identifying_columns(study(name).features)


def test_contact_details_are_refused_as_groups():
    with pytest.raises(InputError, match="holds contact or account details"):
        fairsift.audit(None, CLIENT % 2, sensitive_features=TABLE["contact"])


@pytest.mark.parametrize(
    "words",
    [
        ("audit", "dataset.prediction=guess"),
        ("run", "model=logit", "method=counts", "mitigation=thresholds", "explain=all"),
        ("audit", "model_uri=own.joblib", "explain=all"),
        ("run", "model_uri=own.joblib", "method=counts", "mitigation=thresholds"),
    ],
    ids=" ".join,
)
def test_a_command_writes_none(cli, store, words):
    TABLE.to_csv("t.csv", index=False)
    joblib.dump(own_model(), "own.joblib")
    ended = cli(*words, *OWN_FILE)
    assert ended.status == 0, ended.err
    assert all(name in ended.out for name in PRIVATE)
    assert_no_secret(ended.out + ended.err, "t.csv", "own.joblib")


@pytest.mark.parametrize("prefit", [False, True])
def test_the_library_shows_none(here, prefit):
    X, y, groups = TABLE[FEATURES], TABLE["hired"], {"sensitive_features": TABLE["group"], "pos_label": "yes"}
    model = own_model() if prefit else LogisticRegression()
    report = fairsift.run(model, X, y, prefit=prefit, method="counts", mitigation=None, explain="all", **groups)
    if prefit:
        assert report.model.predict(X).tolist() == model.predict(X).tolist()
    else:
        joblib.dump(report.model, "model.joblib")
    results = [
        report,
        fairsift.scan(X, y, TABLE["guess"], **groups),
        fairsift.subgroups(y, TABLE["guess"], X, pos_label="yes"),
    ]
    for number, result in enumerate(results):
        result.to_html(f"{number}.html")
    assert_no_secret(str([(result.to_dict(), result.table_files(), result.figure_files()) for result in results]))

"""`fairsift predict` passes a file's own columns through, and reads every batch of it alike."""

import csv
import datetime
import decimal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fairsift.models import with_encoding


@pytest.fixture
def predict(cli):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"income": [0, 10]}), ["no", "yes"])
    joblib.dump(tree, "model.joblib")
    return lambda input, output: cli("predict", "model_uri=model.joblib", f"input={input}", f"output={output}")


def test_parquet_columns_pass_through(predict):
    table = pa.table(
        {
            "id": pa.array([2**62 + 1, None, 2**62 + 3]),
            "tags": [["a", "b"], [], None],
            "owed": [decimal.Decimal("0.10"), None, decimal.Decimal("12345678901234567.89")],
            "until": [datetime.date(9999, 12, 31), None, datetime.date(2020, 1, 1)],
            "photo": [b"\xff\x00", None, b""],
            "code": ["007", None, "NA"],
            "income": [1, 9, 7],
        }
    )
    pq.write_table(table, "in.parquet")
    assert predict("in.parquet", "out.parquet").status == 0
    written = pq.read_table("out.parquet")
    assert written.drop_columns("prediction").equals(pq.read_table("in.parquet"))
    assert written["prediction"].to_pylist() == ["no", "yes", "yes"]
    assert predict("in.parquet", "out.csv").status == 0
    assert Path("out.csv").read_text().splitlines()[1:3] == [
        '4611686018427387905,"[""a"", ""b""]",0.10,9999-12-31,ff00,007,1,no',
        ",[],,,,,9,yes",
    ]


@pytest.mark.parametrize(("output", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_text_passes_through_as_typed_but_for_formulas(predict, output, separator):
    kept = [
        "007",
        "NA",
        "",
        " a ",
        "1.50",
        "-1e+3",
        'say "no"',
        "a,b\tc",
        "two\nlines",
        "+44 (20) 7946-0000",
        "@ann",
        "é",
    ]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|'/C calc'!A0"]
    pd.DataFrame({"prediction": kept + formulas, "income": "9.0"}).to_csv("in.csv", index=False)
    assert "4 cells" in predict("in.csv", output).out
    with Path(output).open(newline="", encoding="utf-8") as file:
        header, *lines = csv.reader(file, delimiter=separator)
    assert header == ["prediction", "income", "fairsift_prediction"]
    assert lines == [[cell, "9.0", "yes"] for cell in kept + [f"'{formula}" for formula in formulas]]


def test_a_late_fault_leaves_the_earlier_output_whole(predict):
    Path("out.csv").write_text("earlier")
    Path("in.csv").write_text("income,note\n" + f"1,{'x' * 100}\n" * 90_000 + "much,x\n")
    ended = predict("in.csv", "out.csv")
    assert ended.status == 2
    assert "much" in ended.err
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "model.joblib", "out.csv"]


def test_the_order_of_day_and_month_is_taken_from_the_whole_file(predict):
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", "2020-12-31")})
    joblib.dump(with_encoding(LogisticRegression()).fit(days, days["day"].dt.month > 6), "model.joblib")
    Path("in.csv").write_text("day,note\n" + f"01/12/2020,{'x' * 100}\n" * 90_000 + "25/01/2020,x\n")
    assert predict("in.csv", "out.parquet").status == 0
    assert np.flatnonzero(~pd.read_parquet("out.parquet")["prediction"]).tolist() == [90_000]


def test_the_output_never_replaces_the_input_or_joins_its_folder(predict):
    Path("parts").mkdir()
    pd.DataFrame({"income": [1]}).to_parquet("parts/a.parquet")
    for input, output in (("parts/a.parquet", "parts/a.parquet"), ("parts", "parts/out.parquet")):
        assert "same file" in predict(input, output).err
    assert [path.name for path in Path("parts").iterdir()] == ["a.parquet"]


def test_a_decimal_mark_that_changes_late_is_refused(predict):
    joblib.dump(with_encoding(LogisticRegression()).fit(pd.DataFrame({"income": [0, 9]}), [0, 1]), "model.joblib")
    Path("in.csv").write_text("income;note\n" + f"1.770;{'x' * 100}\n" * 90_000 + f"1,770;{'x' * 100}\n" * 90_000)
    assert "decimal mark" in predict("in.csv", "out.csv").err
    assert not Path("out.csv").exists()

"""`fairsift predict` on 2 million rows, against reading with pandas, calling the bare model and writing."""

import sys
import tempfile
from pathlib import Path

import joblib
import pandas as pd
from common import FAIRSIFT, cost, show
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from fairsift.common.storage import write_together
from fairsift.data.demo import demo_table
from fairsift.saving import FairModel, model_files

ROWS = 2_000_000
BARE = """
import joblib, pandas
model, table = joblib.load('model.joblib'), pandas.read_{0}('in.{0}')
table.assign(prediction=model.predict(table[model.feature_names_in_])).to_{0}('bare.{0}', index=False)
"""


def prepare(folder: Path) -> None:
    table = demo_table(ROWS)
    table.to_csv(folder / "in.csv", index=False)
    table.to_parquet(folder / "in.parquet")
    X, y = table[:10_000].drop(columns=["decision", "sex", "ethnicity"]), table["decision"][:10_000] == "approved"
    texts = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), texts), remainder="passthrough")
    model = make_pipeline(encoder, XGBClassifier()).fit(X, y.astype(int))
    joblib.dump(model, folder / "model.joblib")
    write_together(folder / "model", model_files(FairModel.of(model, X)))


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        for ending, read in (("csv", pd.read_csv), ("parquet", pd.read_parquet)):
            bare = cost([sys.executable, "-c", BARE.format(ending)], folder)
            expected = read(Path(folder, f"bare.{ending}"))["prediction"]
            for name, uri in (("A saved model", "model"), ("A joblib file", "model.joblib")):
                ours = cost(
                    [*FAIRSIFT, "predict", f"model_uri={uri}", f"input=in.{ending}", f"output=o.{ending}"], folder
                )
                assert read(Path(folder, f"o.{ending}"))["prediction"].equals(expected)
                ratio = ours.seconds / bare.seconds
                rows.append([ending, name, ours.seconds, ours.megabytes, bare.seconds, bare.megabytes, ratio])
    header = ["File", "Model", "Seconds", "Peak MB", "Bare seconds", "Bare MB", "Ratio"]
    show(f"`fairsift predict` on {ROWS:,} rows, with XGBoost", header, rows)


if __name__ == "__main__":
    main()

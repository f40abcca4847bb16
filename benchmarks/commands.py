"""Every command and library call on small, large, wide and high-cardinality tables, with peak memory."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import FAIRSIFT, cost, seconds, show

from fairsift.data.demo import demo_table
from fairsift.datasets.studies import load_study

FILE = ["dataset.target=y", "dataset.sensitive=group"]
TRAINING = [*FILE, "dataset.drop=decided"]
COMMANDS = {
    "run": ["run", *TRAINING, "output_dir=out"],
    "audit": ["audit", *FILE, "dataset.prediction=decided"],
    "audit model_uri=": ["audit", *FILE, "model_uri=out/model"],
    "tune": ["tune", *TRAINING, "model=xgboost"],
    "predict": ["predict", "model_uri=out/model", "output=decided.parquet"],
}


def tables() -> dict[str, pd.DataFrame]:
    rng, adult = np.random.default_rng(0), load_study("adult")
    once = adult.table.rename(columns={"race": "group"}).assign(y=adult.y * 1)
    tenfold = pd.concat([once] * 10, ignore_index=True)
    tenfold["age"] += rng.integers(-2, 3, len(tenfold))
    wide = pd.DataFrame(rng.normal(size=(5000, 500)).round(3)).add_prefix("x")
    wide = wide.assign(group=np.where(wide["x0"] + wide["x1"] > 0, "a", "b"), y=(wide.iloc[:, 1:9].sum(axis=1) > 0) * 1)
    varied = pd.DataFrame({f"code{i}": [f"v{v}" for v in rng.zipf(1.3, 50_000) % 5000] for i in range(5)})
    varied = varied.assign(group=[f"g{g}" for g in rng.integers(100, size=50_000)], x=rng.normal(size=50_000))
    varied["y"] = (varied["x"] + rng.normal(size=50_000) > 0) * 1
    small = demo_table(1000).rename(columns={"sex": "group"})
    small["y"] = (small.pop("decision") == "approved") * 1
    found = {
        "1,000 rows": small,
        "adult": once,
        "10 x adult": tenfold,
        "500 columns": wide,
        "100 groups, 5,000 categories": varied,
    }
    return {name: table.assign(decided=table["y"] ^ (rng.random(len(table)) < 0.2)) for name, table in found.items()}


def library_calls(path: str) -> None:
    """Runs in a process of its own, and prints each call's seconds."""
    from xgboost import XGBClassifier

    import fairsift
    from fairsift.mitigation import FairThresholds
    from fairsift.models import with_encoding

    X = pd.read_csv(path)
    y, decided, groups = X.pop("y"), X.pop("decided"), {"sensitive_features": X.pop("group")}
    model = with_encoding(XGBClassifier()).fit(X[:5000], y[:5000])
    calls = {
        "audit": partial(fairsift.audit, y, decided, **groups),
        "scan": partial(fairsift.scan, X, y, decided, **groups),
        "select": partial(fairsift.select, XGBClassifier(), X, y, **groups),
        "explain": partial(fairsift.explain, model, X, **groups),
        "FairThresholds": partial(FairThresholds(XGBClassifier()).fit, X, y, **groups),
    }
    print(json.dumps({name: seconds(call) for name, call in calls.items()}))


def default_runs(folder: str) -> None:
    rows = []
    for dataset in ("demo", "adult"):
        experiment = Path(folder, dataset)
        experiment.mkdir()
        found = cost([*FAIRSIFT, "run", f"dataset={dataset}", "output_dir=out"], experiment)
        from mlflow import MlflowClient

        (run,) = MlflowClient(f"sqlite:///{experiment}/mlflow.db").search_runs(["1"])
        share = (run.data.metrics["seconds/explanation"] + run.data.metrics["seconds/report"]) / found.seconds
        rows.append(
            [
                dataset,
                found.seconds,
                found.megabytes,
                f"{share:.0%}",
                (experiment / "out/report.html").stat().st_size / 1e6,
            ]
        )
    header = ["Data", "Seconds", "Peak MB", "Explanations and report", "Report, MB"]
    show("The default `fairsift run`, on a store that does not exist yet", header, rows)
    helps = min(cost([*FAIRSIFT, "--help"], folder).seconds for _ in range(3))
    print(f"\n`fairsift --help`: {helps:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        default_runs(folder)
        here, by_command, by_call, sizes = Path(folder, "demo"), [], [], {}
        for name, table in tables().items():
            table.to_csv(here / "t.csv", index=False)
            costs = [
                cost([*FAIRSIFT, *words, "input=t.csv" if command == "predict" else "dataset.path=t.csv"], here)
                for command, words in COMMANDS.items()
            ]
            sizes[name] = np.array([(found.seconds, found.megabytes) for found in costs])
            by_command.append([name, *(f"{found.seconds:.1f} / {found.megabytes:,.0f}" for found in costs)])
            found = cost([sys.executable, __file__, "t.csv"], here)
            calls = json.loads(found.output.splitlines()[-1])
            by_call.append([name, *calls.values(), found.megabytes])
    by_command.append(["Growth from adult", *(f"{t:.1f} / {m:.1f}" for t, m in sizes["10 x adult"] / sizes["adult"])])
    show("Commands with their defaults: seconds / peak MB", ["Table", *COMMANDS], by_command)
    show("Library calls, in seconds", ["Table", *calls, "Peak MB"], by_call)


if __name__ == "__main__":
    if sys.argv[1:]:
        library_calls(sys.argv[1])
    else:
        main()

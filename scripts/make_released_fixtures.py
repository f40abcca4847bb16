"""Have release 0.1.0 write what its users may have stored, into tests/released/0.1.0.

Run it from a clone with history, in the environment of constraints.txt. It takes a few minutes.
All rows are synthetic. Folder, user and host names are replaced, and nothing else is changed.
"""

import getpass
import io
import json
import os
import re
import runpy
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

COMMIT = "62c8153"
ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "released" / "0.1.0"
FOLDER_MARK = "/FIXTURE_FOLDER"  # the tests put their own folder in its place
LARGEST_FILE = 300_000

METHODS = [
    "thresholds",
    "reweighing",
    "lfr",
    "adversarial",
    "exponentiated_gradient",
    "calibrated_odds",
    "reject_option",
]
LOANS = "dataset.path=loans.csv dataset.sensitive=sex dataset.target=decision dataset.favorable=approved"
LOANS += " dataset.drop=[defaulted]"
DEFAULTS = "dataset.path=loans.csv dataset.sensitive=[sex,age] dataset.target=defaulted dataset.favorable=0"
DEFAULTS += " dataset.drop=[decision] dataset.bins.age=[40]"
QUICK = "explain=none audit.scan=false audit.n_resamples=200"
TREES = "model=xgboost model.n_estimators=8 model.max_depth=3"
RUNS = {
    **{method: f"{LOANS} model=logit method=none mitigation={method}" for method in METHODS},
    "xgboost_zero_bands": f"{DEFAULTS} {TREES} method=none mitigation=thresholds",
    "xgboost_zero_reweighing": f"{DEFAULTS} {TREES} method=none mitigation=reweighing",
    "selected_base": f"{LOANS} model=logit method=base mitigation=none",
    "selected_proposed": f"{LOANS} model=logit method=proposed mitigation=none",
}
STUDIES = {
    "stopping": f"{LOANS} tune.models=[logit] tune.min_metrics=[10,14] tune.max_mad=[0.25,0.75] tune.fresh_models=5",
    "mitigation": f"{LOANS} tune=mitigation mitigation=reweighing model=logit tune.n_trials=3",
}


def loans(n_rows, seed):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    is_male, income, age = rng.random(n_rows) < 0.55, rng.normal(0, 1, n_rows), rng.integers(20, 70, n_rows)
    region, days = rng.integers(4, size=n_rows), rng.integers(700, size=n_rows)
    income += 0.9 * is_male
    approved = 1.5 * income + 0.6 * region + days / 400 + rng.logistic(size=n_rows) > 2.4
    return pd.DataFrame(
        {
            "income": np.where(rng.random(n_rows) < 0.03, np.nan, (40 + 10 * income).round(1)),
            "age": age,
            "region": np.array(["01234", "EU", "00501", "NA"])[region],
            "applied": (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "sex": np.where(is_male, "male", "female"),
            "decision": np.where(approved, "approved", "declined"),
            "defaulted": (~approved).astype(int),
        }
    )


def command(line):
    from fairsift.cli.main import main

    if main(line.split()):
        sys.exit(f"This failed: fairsift {line}")


def write_runs(decisions):
    import pandas as pd

    for name, settings in RUNS.items():
        command(f"run {settings} {QUICK} output_dir=out/{name}")
        if Path("out", name, "model").exists():
            command(f"predict model_uri=out/{name}/model input=new.csv output=decided.csv")
            decisions[f"model/{name}"] = pd.read_csv("decided.csv")["prediction"]
    for name, settings in STUDIES.items():
        command(f"tune {settings} output_dir=out/tune_{name}")
    command("compare output_dir=out/compare")


def write_pickles(release, decisions):
    import joblib
    import pandas as pd
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from xgboost import XGBClassifier

    from fairsift import mitigation as m
    from fairsift.data.demo import demo_table
    from fairsift.models import with_encoding

    train, new = (
        pd.read_csv(name, dtype={"region": str}, parse_dates=["applied"]) for name in ("loans.csv", "new.csv")
    )
    features, logit, text = ["income", "age", "region", "applied"], LogisticRegression(), {"pos_label": "approved"}
    plain = with_encoding(LogisticRegression()).fit(train[features], train["decision"])
    estimators = {
        "thresholds": m.FairThresholds(logit, **text),
        "worst_pair": m.FairThresholds(logit, worst_pair={"selection_rate": 0.05}, **text),
        "prefit": m.FairThresholds(plain, prefit=True, **text),
        "reweighing": m.Reweighing(logit, **text),
        "lfr": m.LearnedFairRepresentation(**text),
        "adversarial": m.AdversarialDebiasing(n_steps=300, **text),
        "exponentiated_gradient": m.ExponentiatedGradient(logit, max_iter=8, **text),
        "calibrated_odds": m.CalibratedEqualizedOdds(logit, **text),
        "reject_option": m.RejectOption([logit, GaussianNB()], **text),
        "zero_thresholds": m.FairThresholds(XGBClassifier(n_estimators=8, max_depth=3), pos_label=0),
        "zero_reweighing": m.Reweighing(logit, pos_label=0),
    }
    Path("pickles").mkdir()
    joblib.dump(plain, "pickles/plain.joblib")
    decisions["pickle/plain"] = plain.predict(new[features])
    for name, fair in estimators.items():
        target = "defaulted" if name.startswith("zero") else "decision"
        fair.fit(train[features], train[target], sensitive_features=train["sex"])
        joblib.dump(fair, f"pickles/{name}.joblib")
        decisions[f"pickle/{name}"] = fair.predict(new[features], sensitive_features=new["sex"])

    example = runpy.run_path(str(release / "examples" / "audit_to_fair_model.py"))["fair"]
    shutil.move("fair_model.joblib", "pickles/example.joblib")
    rows = demo_table(len(new), seed=1)
    rows.to_csv("example_new.csv", index=False)
    decisions["pickle/example"] = example.predict(pd.read_csv("example_new.csv"), sensitive_features=rows["sex"])


def use_release(release):
    """Runs in the working folder, with the release on the import path."""
    import pandas as pd

    import fairsift

    assert Path(fairsift.__file__).is_relative_to(release)
    loans(900, seed=0).to_csv("loans.csv", index=False)
    loans(300, seed=1).to_csv("new.csv", index=False)
    decisions = {}
    write_pickles(release, decisions)
    write_runs(decisions)
    pd.DataFrame(decisions).to_csv("decisions.csv", index=False)


def examples(release):
    """Each page's examples, in order, as (language, text)."""
    pattern = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
    pages = {page.name: pattern.findall(page.read_text()) for page in sorted(release.glob("**/*.md"))}
    pages |= {script.name: [("python", script.read_text())] for script in release.glob("examples/*.py")}
    return {name: blocks for name, blocks in pages.items() if blocks}


def archive(name, files, work):
    def anonymous(content):
        content = content.replace(str(work).encode(), FOLDER_MARK.encode())
        for private, stand_in in ((socket.gethostname(), "host"), (getpass.getuser(), "user")):
            for mark in "'\"":
                content = content.replace(f"{mark}{private}{mark}".encode(), f"{mark}{stand_in}{mark}".encode())
        return content

    with tarfile.open(FIXTURES / f"{name}.tar.xz", "w:xz") as tar:
        for file in sorted(file for file in files if file.is_file()):
            member, content = tarfile.TarInfo(file.relative_to(work).as_posix()), file.read_bytes()
            if file.suffix == ".db":  # as SQL, in which the folder's name can be replaced
                with closing(sqlite3.connect(file)) as database:
                    member.name, content = f"{member.name}.sql", "\n".join(database.iterdump()).encode()
            if file.suffix not in (".pkl", ".joblib"):
                content = anonymous(content)
            assert str(work.parent).encode() not in content, file
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        release, work = Path(scratch).resolve() / "release", Path(scratch).resolve() / "work"
        source = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(source)) as tar:
            tar.extractall(release, filter="data")
        work.mkdir()
        environment = os.environ | {"PYTHONPATH": str(release / "src"), "MLFLOW_TRACKING_URI": ""}
        subprocess.run([sys.executable, Path(__file__).resolve(), release], cwd=work, env=environment, check=True)

        FIXTURES.mkdir(parents=True, exist_ok=True)
        (work / "decided.csv").unlink()
        archive("tables", work.glob("*.csv"), work)
        archive("pickles", work.glob("pickles/*"), work)
        archive("outputs", [*work.glob("out/*/model/**/*"), *work.glob("out/*/result.json")], work)
        artifacts = [file for file in work.glob("mlruns/**/*") if file.suffix not in (".svg", ".html", ".png")]
        archive("stores", [*work.glob("*.db"), *artifacts], work)
        for name, content in {"examples": examples(release), "studies": STUDIES}.items():
            (FIXTURES / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")
    assert all(file.stat().st_size < LARGEST_FILE for file in FIXTURES.iterdir())


if __name__ == "__main__":
    use_release(Path(sys.argv[1])) if sys.argv[1:] else main()

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    BARE,
    OWN_FILE,
    UNTRACKED,
    applicants,
    client_in,
    command,
    fetch,
    free_port,
    result_in,
    runs_of,
    serving,
)

from fairsift import mitigation
from fairsift.data.demo import demo_table
from fairsift.data.splits import cells_of, split_rows
from fairsift.tracking.record import key


@pytest.fixture(scope="module")
def default(tmp_path_factory, empty_store):
    """The folder of a default run."""
    folder = tmp_path_factory.mktemp("default")
    shutil.copy(empty_store, folder)
    ended = command(folder, "run", "output_dir=out")
    assert ended.status == 0, ended.err
    assert all(line.endswith(" s)") for line in ended.err.splitlines())  # only progress, on a slow machine
    assert "synthetic" in ended.out
    return folder


def test_result_json(default):
    result = result_in(default / "out")
    assert result["format_version"] == 1
    assert {"attribute", "group", "n", "tp", "fp", "fn", "tn"} <= set(result["audit"]["groups"][0])
    assert sum(1 + len(cluster["members"]) for cluster in result["selection"]["clusters"]) == 16
    (fix,) = (row for row in result["mitigation"] if row["method"] == result["saved"])
    before, after = (
        next(row for row in part["metrics"] if row["group"] == "female") for part in (result["audit"], fix)
    )
    assert before["metric"] == after["metric"] == "statistical_parity_difference"
    assert before["high"] < -0.1 < after["value"] < 0.1
    assert fix["method"] == result["mitigation_comparison"]["recommended"]["without_sensitive"]
    assert fix["accuracy"] > 0.7
    assert all((default / "out" / name).exists() for name in result["files"])
    assert (default / "out" / "report.html").stat().st_size < 3e6


def test_the_mlflow_run(default):
    client, result = client_in(default), result_in(default / "out")
    (run,) = client.search_runs(["1"], "tags.dataset = 'demo' and tags.model = 'xgboost' and params.seed = '0'")
    assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
    assert run.info.run_name == "demo-xgboost-robust-search-seed0"
    assert "is worse off" in run.data.tags["mlflow.note.content"]
    assert run.data.tags["data_fingerprint"] == result["data"]["fingerprint"]
    assert (
        run.data.metrics["fairness/statistical_parity_difference/sex/female"] == result["audit"]["metrics"][0]["value"]
    )
    traced = next(name for name in run.data.metrics if name.startswith("stopping/"))
    steps = [metric.step for metric in client.get_metric_history(run.info.run_id, traced)]
    assert max(steps) == result["selection"]["n_models"]
    stored = [path for path in (default / "mlruns").rglob("*") if path.is_file()]
    wanted = {"result.json", "report.html", "config.json", "selection_correlation.csv", "selection_sampled_counts.csv"}
    assert wanted | {"selection_correlation_heat_map.svg", "selection_clusters.svg", "MLmodel"} <= {
        p.name for p in stored
    }


def test_the_logged_model_decides_alike_everywhere(default, demo):
    import mlflow.pyfunc

    result = result_in(default / "out")
    rows = demo_table().iloc[split_rows(cells_of(demo.y, demo.attributes), 0.3, 0)[1]]
    rows.rename(columns=str.upper).to_csv(default / "new.csv", index=False, sep=";", decimal=",")
    assert (
        command(default, "predict", f"model_uri={result['model_uri']}", "input=new.csv", "output=decided.csv").status
        == 0
    )
    decided = pd.read_csv(default / "decided.csv")["prediction"]
    assert (decided == rows["decision"].to_numpy()).mean() == pytest.approx(result["mitigation"][0]["accuracy"])

    model = mlflow.pyfunc.load_model(str(default / "out" / "model"))
    assert model.predict(rows).tolist() == decided.tolist()
    assert model.metadata.saved_input_example_info is None
    port = free_port()
    words = [sys.executable, "-m", "mlflow", "models", "serve", "-m", result["model_uri"], "--env-manager=local"]
    with serving([*words, "-h", "127.0.0.1", "-p", str(port)], default, port) as address:
        body = f'{{"dataframe_split": {rows.iloc[:200].to_json(orient="split")}}}'
        assert json.loads(fetch(f"{address}/invocations", body.encode()))["predictions"] == decided[:200].tolist()


def test_predict_refuses_what_it_cannot_do(default, cli):
    model = f"model_uri={default}/out/model"
    demo_table(20).drop(columns="income").to_csv("short.csv")
    for words, message in [
        ((model, "input=short.csv", "output=o.csv"), "'income'"),
        ((model, "input=short.csv", "output=short.csv"), "same file"),
        (("model_uri=runs:/0/model", "input=short.csv", "output=o.csv"), "no MLflow store"),
    ]:
        ended = cli("predict", *words)
        assert ended.status == 2
        assert message in ended.err
    assert not Path("o.csv").exists()
    shutil.copytree(default / "out" / "model", "newer")
    Path("newer/data/fair_model/format.json").write_text('{"format_version": 99}')
    assert "Upgrade fairsift" in cli("predict", "model_uri=newer", "input=short.csv", "output=o.csv").err


def test_a_model_takes_dates_bands_and_single_rows_with_gaps(cli):
    import mlflow.pyfunc

    table = applicants(800).assign(since=pd.date_range("2020-01-13", periods=800).strftime("%d/%m/%Y"))
    table["hired"] = table["hired"].map({"yes": 2, "no": 1})
    table.to_csv("t.csv", index=False)
    words = (
        *OWN_FILE,
        "dataset.favorable=2",
        "dataset.sensitive=[group,club]",
        "dataset.bins=[0.5]",
        *BARE,
        *UNTRACKED,
    )
    assert cli("run", *words, "mitigation=calibrated_odds").status == 0
    table.replace("east", "eats").to_csv("new.csv", index=False)
    assert "'town' holds 'eats'" in cli("predict", "model_uri=out/model", "input=new.csv", "output=o.csv").out
    decided, model = pd.read_csv("o.csv")["prediction"], mlflow.pyfunc.load_model("out/model")
    rows = [row for row in range(45) if table.at[row, "town"] != "east"]
    assert [model.predict(table.iloc[[row]])[0] for row in rows] == decided[rows].tolist()
    assert set(decided) == {1, 2}
    gaps = table.iloc[:19].assign(since=None, town=None)
    gaps.to_csv("gaps.csv", index=False)
    assert cli("predict", "model_uri=out/model", "input=gaps.csv", "output=o.csv").status == 0
    assert [model.predict(gaps.iloc[[row]])[0] for row in range(19)] == pd.read_csv("o.csv")["prediction"].tolist()


def test_all_mitigations_are_nested_runs_and_one_failure_loses_no_other(cli, store, monkeypatch):
    applicants(900).to_csv("t.csv", index=False)
    monkeypatch.setattr(mitigation.LearnedFairRepresentation, "_fit", lambda *_: 1 / 0)
    assert (
        cli("run", *OWN_FILE, "model=logit", "method=none", "explain=none", "mitigation=all", "output_dir=out").status
        == 0
    )
    result = result_in()
    assert [row["method"] for row in result["mitigation"] if row["accuracy"] is None] == ["lfr"]
    blind = result["mitigation_comparison"]["recommended"]["without_sensitive"]
    assert not mitigation.MITIGATORS[blind].needs_sensitive_features
    children = {
        r.info.run_name: r.info.status
        for r in runs_of(store)
        if r.data.tags.get("mlflow.parentRunId") == result["run_id"]
    }
    assert children == {row["method"]: "FAILED" if row["error"] else "FINISHED" for row in result["mitigation"]}
    assert len(children) == len(mitigation.MITIGATORS)


def test_the_test_rows_labels_do_not_reach_the_mitigated_model(cli):
    table, found = applicants(900), []
    for _ in range(2):
        table.to_csv("t.csv", index=False)
        assert cli("run", *OWN_FILE, *BARE, "mitigation=thresholds", *UNTRACKED).status == 0
        found.append(result_in()["mitigation"][0])
        cells = (table["group"] == "b") * 2 + (table["hired"] == "yes")
        table.loc[split_rows(cells.to_numpy(), 0.3, 0)[1], "merit"] *= -1
    assert found[0]["thresholds"] == found[1]["thresholds"]
    assert found[0]["accuracy"] > found[1]["accuracy"] + 0.2


def test_no_ones_row_is_stored_unless_asked_for(cli, store):
    table = applicants(500).assign(name=[f"Person{i}x" for i in range(500)], pay=np.arange(500) * 0.731 + 987_654.321)
    table.to_csv("t.csv", index=False)

    def stored():
        return b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.name != "t.csv")

    def leaks():
        content = stored()
        return [cell for cell in (*table["name"], *table["pay"].map("{:.10g}".format)) if cell.encode() in content]

    ended = cli("run", *OWN_FILE, "model=knn", "method=proposed", "output_dir=out")
    assert "holds training rows" in ended.out
    assert not leaks()
    assert not list(Path().rglob("*.pkl"))
    assert cli("run", *OWN_FILE, *BARE, "explain=shap", "explain.rows=[5]", "output_dir=out").status == 0
    # The saved model fills a gap with the training rows' median, which may equal someone's value.
    train = split_rows(((table["group"] == "b") * 2 + (table["hired"] == "yes")).to_numpy(), 0.3, 0)[0]
    assert set(leaks()) - {f"{table['pay'][train].median():.10g}"} == {f"{table.at[4, 'pay']:.10g}"}


@pytest.mark.parametrize(
    "launcher", [(), ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2"), ("hydra/launcher=submitit_local",)], ids=str
)
def test_a_multirun_goes_on_past_a_failure(here, store, launcher):
    ended = command(here, "run", *BARE, "-m", "model.C=1,-1,2", "output_dir=out", *launcher)
    assert ended.status == 2
    assert "Traceback" not in ended.err
    assert "2 of 3 runs ended well" in ended.out
    assert {run.data.params["model.C"]: run.info.status for run in runs_of(store)} == {
        "1": "FINISHED",
        "-1": "FAILED",
        "2": "FINISHED",
    }
    assert [result_in(f"out/{job}")["config"]["model"]["C"] for job in (0, 2)] == [1, 2]


def test_any_classifier_and_the_library_give_the_commands_selection(cli, demo):
    from sklearn.naive_bayes import GaussianNB

    import fairsift

    words = (
        "model._target_=sklearn.naive_bayes.GaussianNB",
        "method=proposed",
        "method.stopping=fixed",
        "method.max_models=6",
    )
    assert cli("run", *words, "mitigation=none", "explain=none", "audit.scan=false", "seed=3", *UNTRACKED).status == 0
    chosen = fairsift.select(
        GaussianNB(),
        demo.features,
        demo.y,
        sensitive_features=demo.sensitive,
        reference=demo.references,
        method="proposed",
        stopping="fixed",
        max_models=6,
        random_state=3,
    )
    # A run takes the metrics to watch from its own model's audit, and so words its verdict otherwise.
    apart = dict.fromkeys(("watch", "verdict"))
    assert result_in()["selection"] | apart == chosen.to_dict() | apart


def test_the_gate_judges_the_plain_model_unless_told_otherwise(cli):
    words = (
        "run",
        *BARE,
        "mitigation=thresholds",
        "gate.statistical_parity_difference=[-0.15,0.15]",
        "audit.intersections=false",
        *UNTRACKED,
    )
    assert cli(*words, "mitigation.constraints.statistical_parity_difference=[-0.02,0.02]").status == 3
    assert (
        cli(
            *words, "mitigation.constraints.statistical_parity_difference=[-0.02,0.02]", "audit.gate_on=mitigated"
        ).status
        == 0
    )


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("dataset=adlt", "Did you mean 'adult'"),
        ("sed=1", "Did you mean 'seed'"),
        ("method.max_mod=3", "Did you mean 'max_mad'"),
        ("model.max_dept=3", "Did you mean 'max_depth'"),
        ("model._target_=sklearn.Nothing", "could not be built"),
        ("metrics=[parity]", "no metric 'parity'"),
        ("mitigation.bound=1", "mitigation.bound is no setting"),
        ("gate.disparate_impact=0.8", "two numbers"),
        ("audit.scan=maybe", "true or false"),
        ("tracking.tags=3", "a group of settings"),
        ("metrics=3", "no metric '3'"),
        ("seed=0,1", "Add -m"),
        ("seed=[", "could not be read"),
        ("seed=x", "seed is 'x'"),
        ("test_size=30", "such as 0.3"),
        ("adult", "key=value"),
        ("--fast", "key=value"),
        ("dataset.path=absent.csv", "dataset.target is not set"),
        ("engine.address=tcp://127.0.0.1:1", "Add engine=dask"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, word, message):
    ended = cli("run", *UNTRACKED, word)
    assert ended.status == 2
    assert message in ended.err
    assert len(ended.err.splitlines()) == 1
    assert not Path("out").exists()


def test_metric_names_never_collide():
    names = [">50", "<50", "_50", "a,b", "a/b", ".", "..", "", "x" * 300, "x" * 301]
    assert len({key("fairness", name) for name in names}) == len(names)


def test_weights_that_leave_little_to_learn_from(cli):
    table = applicants(200)
    words = ("run", *OWN_FILE, "dataset.weight=weight", *BARE, *UNTRACKED, "model=knn")
    table.assign(weight=(table["hired"] == "yes") * 1).to_csv("t.csv", index=False)
    assert cli(*words).status == 0
    assert result_in()["audit"]["findings"][0]["code"] == "one_decision"
    table.assign(weight=(table.index == 0) * 1).to_csv("t.csv", index=False)
    assert "has a weight of 0" in cli(*words).err


def test_no_fix_is_saved_for_fair_data(cli):
    table = applicants(2000).assign(group=np.random.default_rng(1).choice(list("ABCDE"), 2000))
    table.to_csv("t.csv", index=False)
    assert cli("run", *OWN_FILE, "model=logit", "method=none", "explain=none", *UNTRACKED).status == 0
    assert set(result_in()["mitigation_comparison"]["recommended"].values()) == {None}
    assert result_in()["saved"] == "none"

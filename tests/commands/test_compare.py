import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, command, result_in, runs_of

from fairsift.tracking import reading
from fairsift.tracking.record import CLUSTERS_TAG, FORMAT_TAG

SPD, DI, PP, ODDS = (
    "statistical_parity_difference",
    "disparate_impact",
    "predictive_parity_difference",
    "average_abs_odds_difference",
)
PAIRED = {SPD: {DI: [0.9, 1.0, 0.1]}, PP: {}, ODDS: {}}
LUMPED = {SPD: {DI: [0.8, 0.9, 0.1], PP: [0.6, 0.2, 0.2], ODDS: [0.7, 0.1, 0.1]}}


def add(store, dataset, method, seed, clusters=PAIRED, models=4, status="FINISHED", metrics=None, **tags):
    found = store.get_experiment_by_name("fairsift")
    settings = {f"{name}_settings": "same" for name in ("model", "method", "mitigation")}
    own = {
        "command": "run",
        "dataset": dataset,
        "model": "logit",
        "method": method,
        "mitigation": "all",
        "seed": str(seed),
    }
    every = {**own, **settings, "data_fingerprint": "aaaaaa", CLUSTERS_TAG: json.dumps(clusters), **tags}
    run_id = store.create_run(
        found.experiment_id if found else store.create_experiment("fairsift"), tags=every
    ).info.run_id
    for name, value in {"selection/n_models": models, "seconds/selection": models / 10, **(metrics or {})}.items():
        store.log_metric(run_id, name, value)
    store.set_terminated(run_id, status)


def table(name, *keys):
    return pd.DataFrame(result_in()[name]).set_index(list(keys)).sort_index()


def test_tables_worked_by_hand(cli, store, monkeypatch):
    monkeypatch.setattr(reading, "_PAGE", 3)
    add(store, "x", "proposed", 0, models=99)  # run again below
    add(store, "x", "proposed", 0, models=4)
    add(store, "x", "proposed", 1, LUMPED, models=8)
    add(store, "x", "proposed", 2, status="FAILED")
    for dataset, models in (("y", 12), ("z", 3), ("w", 3)):
        add(store, dataset, "proposed", 0, models=models)
    add(store, "x", "base", 0, LUMPED, models=30)
    assert cli("compare", "output_dir=out").status == 0
    assert (result_in()["runs_used"], result_in()["runs_skipped"]) == (6, {"failed": 1, "repeated": 1})

    context = table("contexts", "method", "dataset").loc["proposed", "x"]
    assert context[["seeds", "models", "models_sd", "groups", "correlation"]].tolist() == pytest.approx(
        [2, 6, 8**0.5, 2, 0.8]
    )
    method = table("methods", "method").loc["proposed"]
    assert method[["contexts", "models", "groups", "correlation", "models_saved"]].tolist() == pytest.approx(
        [4, 6, 2.75, 0.875, 0.8]
    )
    together = table("co_occurrence", "method", "metric", "other").loc["proposed", "share"]
    assert [together[SPD, DI], together[SPD, PP], together[PP, ODDS]] == [1, 0.125, 0.125]
    assert table("recurring_groups", "cluster")["contexts"].to_dict() == {f"{DI}, {SPD}": 3.5, PP: 3.5, ODDS: 3.5}
    roles = table("roles", "method", "level", "metric").loc["proposed", ["alone", "represents"]]
    assert [roles.loc[key].tolist() for key in (("all", PP), ("x", PP), ("logit", SPD))] == [
        [0.875] * 2,
        [0.5] * 2,
        [0, 1],
    ]
    member = table("clusters", "method", "dataset", "member").loc["proposed", "x", PP]
    assert member[["share_of_seeds", "correlation", "shared_terms", "incompatible"]].tolist() == [
        0.5,
        0.6,
        "FP TP",
        True,
    ]
    distances = table("similarity", "method", "level").loc["proposed", "distance"]
    assert [distances["x"], distances["all"], distances[DI]] == pytest.approx([0.7, 0.925, 0.9875])
    assert [run.data.metrics["runs_used"] for run in runs_of(store) if run.data.tags["command"] == "compare"] == [6]


def test_runs_that_differ_are_never_averaged_and_filters_take_any_text(cli, store):
    add(store, "x", "proposed", 0, models=4)
    add(store, "x", "proposed", 1, models=10, method_settings="other")
    add(store, "x", "proposed", 2, models=20, data_fingerprint="bbbbbb", team="o'hara or 1=1")
    cli("compare", "output_dir=out")
    assert sorted(table("contexts", "method", "dataset")["models"]) == [4, 10, 20]
    cli("compare", "compare.tags.team=o'hara or 1=1", "compare.dataset=[x,y]", "output_dir=out")
    assert [row["models"] for row in result_in()["contexts"]] == [20]
    assert "no finished run" in cli("compare", "compare.model=rf").err
    assert "Did you mean 'fairsift'" in cli("compare", "compare.experiment=fairsfit").err


def test_gaps_of_opposite_sign_do_not_cancel(here, store):
    for seed, gap in enumerate([0.1, -0.3, None]):
        gaps = {} if gap is None else {f"mitigation/lfr/{SPD}/sex": gap}
        add(store, "x", "robust", seed, metrics={"mitigation/lfr/balanced_accuracy": 0.7 + seed / 10, **gaps})
    subprocess.run([sys.executable, ROOT / "scripts" / "compare.py", "output_dir=out"], check=True, capture_output=True)
    found = table("mitigation", "measure")[["mean", "seeds", "undefined_or_failed"]]
    assert found.to_numpy().ravel().tolist() == pytest.approx([0.8, 3, 0, 0.2, 2, 1])


def test_methods_are_shown_side_by_side_with_a_fresh_figure_and_percentages(cli, store):
    add(store, "x", "base", 0, models=30, metrics={"mitigation/lfr/balanced_accuracy": 0.7})
    add(store, "x", "proposed", 0, {SPD: {"my_own": [0.9, 1.0, 0.1]}}, metrics={"selection/fresh_correlation": 0.6})
    printed = cli("compare", "output_dir=out").out
    assert "0.900 claimed, 0.600 on fresh draws" in printed
    assert "0.900 claimed, not recorded on fresh draws" in printed
    assert "86.7%" in printed
    selection, mitigation = Path("out/report.html").read_text().split("<h3>Mitigations</h3>")
    assert 'alt="The methods side by side' in selection
    assert "Groups formed" not in mitigation


def test_audits_are_compared_by_the_size_of_their_gaps(cli, store):
    rows = pd.DataFrame({"sex": ["f"] * 100 + ["m"] * 200, "wide": [1] * 20 + [0] * 80 + [1, 0] * 100})
    rows.assign(narrow=[1] * 60 + [0] * 40 + [1, 0] * 100).to_csv("t.csv", index=False)
    for column in ("wide", "narrow"):
        assert cli("audit", "dataset.path=t.csv", "dataset.sensitive=sex", f"dataset.prediction={column}").status == 0
    old = {"command": "audit", FORMAT_TAG: "1"}
    add(store, "x", "none", 0, metrics={f"worst/{SPD}": -0.2}, **old)
    add(store, "x", "none", 0, metrics={f"worst/{SPD}": 0}, finding="one_decision", **old)
    ended = cli("compare", "output_dir=out")
    assert [row["parity_gap"] for row in result_in()["audits"]] == pytest.approx([None, 0.2, 0.1, 0.3])
    assert "4 audits compared" in ended.out
    assert "30.0%" in ended.out


def test_without_a_store_none_is_made(cli, here):
    assert "no MLflow store" in cli("compare").err
    assert not (here / "mlflow.db").exists()


def test_the_metric_study_sweeps_and_then_compares(here, store, real_data):
    assert (
        command(
            here, "run", "+experiment=metric_study", "dataset=german", "model=logit", "seed=0,1", "output_dir=out"
        ).status
        == 0
    )
    live = [result_in(f"out/{job}") for job in range(4)]
    found = table("runs", "run_id")
    for result in live:
        chosen, row = result["selection"], found.loc[result["run_id"]]
        assert row[["models", "groups", "correlation"]].tolist() == pytest.approx(
            [chosen["n_models"], len(chosen["clusters"]), chosen["mean_correlation"]]
        )
    distances = []
    for result in (r for r in live if r["selection"]["method"] == "base"):
        values = pd.DataFrame(result["audit"]["metrics"]).set_index("metric")["value"]
        distances.append(
            pd.Series(
                [abs(values[m["representative"]] - values[m["member"]]) for m in result["selection"]["members"]]
            ).mean()
        )
    assert table("similarity", "method", "level").at[("base", "all"), "distance"] == pytest.approx(sum(distances) / 2)

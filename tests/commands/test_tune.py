import shlex
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import FAIRSIFT, OWN_FILE, UNTRACKED, applicants, result_in, running, runs_of, wait_for

SMALL = (
    "tune.models=[logit,knn]",
    "method.max_models=12",
    "method.sample_size=200",
    "tune.fresh_models=6",
    "engine.n_jobs=1",
)
FEW = ("tune.max_mad=[0.05,0.15,0.9]", "tune.min_metrics=[8,13]")


def test_a_replayed_trial_equals_a_live_run(cli, store):
    ended = cli("tune", *SMALL, *FEW, "seed=2", "output_dir=tuned")
    tuned = result_in("tuned")
    assert tuned["models_trained"] == 2 * (12 + 6)
    trials = pd.DataFrame(tuned["trials"])
    assert trials["excluded"].tolist() == ((trials["mean_models"] <= 4) | (trials["mean_models"] >= 11)).tolist()
    assert trials[~trials["excluded"]]["mean_correlation"].is_monotonic_decreasing
    assert sum(run.data.tags.get("mlflow.parentRunId") == tuned["run_id"] for run in runs_of(store)) == 6

    assert tuned["override"] in ended.out
    live = []
    for model in ("logit", "knn"):
        cli(
            "run",
            *shlex.split(tuned["override"]),
            f"model={model}",
            "seed=2",
            "mitigation=none",
            "explain=none",
            *UNTRACKED,
        )
        chosen = result_in()["selection"]
        live.append([chosen["n_models"], len(chosen["clusters"]), chosen["mean_correlation"]])
    replayed = pd.DataFrame(tuned["by_context"]).set_index("setting")
    assert replayed.loc["recommended", ["models", "groups", "correlation"]].to_numpy() == pytest.approx(np.array(live))
    assert min(models for models, *_ in live) > 4
    winner, contexts = tuned["winners"]["fresh"], replayed.loc["best fresh"]
    assert [winner["fewest_models"], winner["most_models"]] == sorted(contexts["models"])
    for name in ("models", "groups", "correlation"):
        expected = [contexts[name].mean(), contexts[name].var()]
        assert [winner[f"mean_{name}"], winner[f"variance_{name}"]] == pytest.approx(expected)


def test_a_winner_that_fails_in_each_context_is_shown_so_and_not_recommended(cli, real_data):
    ended = cli("tune", "tune.datasets=[german,compas]", "tune.models=[logit]", "engine.n_jobs=1", *UNTRACKED)
    tuned = result_in()
    winner = tuned["winners"]["fresh"]
    assert (winner["fewest_models"], winner["most_models"]) == (4, 30)
    assert winner["tied"] == sum(trial["rank"] == winner["rank"] for trial in tuned["trials"]) > 1
    for text in ("4 to 30 models", f"{winner['tied']} trials tie", "edge of the search", "best fresh"):
        assert text in ended.out
    assert "method.stopping=fixed" in tuned["override"]


def finished_trials():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:optuna.db?mode=ro", uri=True)) as database:
        return database.execute("select count(*) from trials").fetchone()[0]
    return 0


@pytest.mark.parametrize(
    ("search", "count"), [((), 130), (("tune.search=tpe", "tune.n_trials=70"), 70)], ids=["grid", "tpe"]
)
def test_a_killed_search_resumes_to_the_same_table(cli, here, search, count):
    words = ("tune", *SMALL, *search, *UNTRACKED)
    with running([*FAIRSIFT, *words], here, stdout=subprocess.DEVNULL):
        wait_for(lambda: finished_trials() >= 15)
    assert not Path("out/result.json").exists()
    cli(*words)
    resumed = result_in()
    assert resumed["models_trained"] == 0
    assert finished_trials() == len(resumed["trials"]) == count
    cli(*words, "tune.storage=sqlite:///unbroken.db")
    assert resumed["trials"] == result_in()["trials"]


def test_changed_data_or_settings_never_reuse_stale_results(cli):
    words = (
        "tune",
        *SMALL,
        *FEW,
        "tune.models=[logit]",
        "dataset.path=t.csv",
        "dataset.target=hired",
        "dataset.favorable=yes",
    )
    found = []
    for data_seed, change in [(0, "seed=0"), (0, "seed=0"), (1, "seed=0"), (1, "seed=1"), (1, "method.threshold=0.8")]:
        applicants(seed=data_seed).drop(columns="guess").to_csv("t.csv", index=False)
        assert cli(*words, "dataset.sensitive=group", change, *UNTRACKED).status == 0
        found.append(result_in())
    assert [result["models_trained"] for result in found] == [18, 0, 18, 18, 0]
    assert len({str(result["trials"]) for result in found}) == 4
    assert "t.csv: Not features (sensitive attribute): group." in found[0]["notes"]


@pytest.mark.parametrize("method", ["thresholds", "lfr", "calibrated_odds"])
def test_the_mitigation_front_is_chosen_on_validation_rows_and_repeats_in_a_run(cli, method):
    words = ("model=logit", "dataset.sensitive=sex", *UNTRACKED)
    assert cli("tune", "tune=mitigation", f"mitigation={method}", "tune.n_trials=5", *words).status == 0
    tuned = result_in()
    points = [(trial["validation_score"], trial["validation_gap"]) for trial in tuned["trials"]]
    undominated = {(s, g) for s, g in points if not any(t >= s and h <= g and (t, h) != (s, g) for t, h in points)}
    assert {(row["validation_score"], row["validation_gap"]) for row in tuned["front"]} == undominated
    cli("run", *shlex.split(tuned["override"]), "method=none", "explain=none", "audit.scan=false", *words)
    (suggested,) = (row for row in tuned["front"] if row["suggested"])
    assert result_in()["mitigation"][0]["accuracy"] == pytest.approx(suggested["test_score"])


def test_a_search_with_nothing_to_rank_says_so(cli):
    applicants(200).to_csv("t.csv", index=False)
    constant = ("model._target_=sklearn.dummy.DummyClassifier", "engine.n_jobs=1")
    ended = cli("tune", *OWN_FILE, *constant, *FEW, *UNTRACKED)
    assert ended.status == 2
    assert "nothing to rank" in ended.err

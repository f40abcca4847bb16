"""Runs, results and studies that 0.1.0 stored are read, resumed and written over."""

import json
from pathlib import Path

import optuna
import pytest

from fairsift.commands.tune_config import trained_with

STUDIES = json.loads((Path(__file__).parent / "0.1.0" / "studies.json").read_text())


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def trials_by_study():
    return {study.study_name: study.n_trials for study in optuna.get_all_study_summaries("sqlite:///optuna.db")}


def test_compare_reads_the_old_runs(released_stores, cli):
    ended = cli("compare", "output_dir=again")
    assert ended.status == 0, ended.err
    before, now = result("out/compare"), result("again")
    assert now["runs_used"] == before["runs_used"] == 11
    for table, keys, figures in (
        ("methods", ["method"], ["models", "groups", "correlation"]),
        ("mitigation", ["dataset", "model", "mitigation", "mitigator", "measure", "attribute"], ["mean"]),
    ):
        rows = {tuple(row[key] for key in keys): row for row in now[table]}
        for row in before[table]:
            if row.get("measure", "accuracy") == "accuracy":
                same = rows[tuple(row[key] for key in keys)]
                assert [same[figure] for figure in figures] == pytest.approx([row[figure] for figure in figures])


def test_tune_resumes_the_old_stopping_study(released_stores, cli):
    stored = trials_by_study()
    ended = cli("tune", *STUDIES["stopping"].split(), "output_dir=again")
    assert ended.status == 0, ended.err
    assert result("again")["models_trained"] == 0
    assert trials_by_study() == stored
    figures = [
        [trial["mean_correlation"] for trial in result(name)["trials"]] for name in ("again", "out/tune_stopping")
    ]
    assert sorted(figures[0]) == pytest.approx(sorted(figures[1]))


def test_tune_resumes_the_old_mitigation_study(released_stores, cli):
    stored = trials_by_study()
    ended = cli("tune", *STUDIES["mitigation"].replace("n_trials=3", "n_trials=4").split(), "output_dir=again")
    assert ended.status == 0, ended.err
    assert trials_by_study().keys() == stored.keys()
    assert sum(trials_by_study().values()) == sum(stored.values()) + 1
    strengths = [{trial["strength"] for trial in result(name)["trials"]} for name in ("out/tune_mitigation", "again")]
    assert strengths[0] <= strengths[1]


def test_a_run_into_an_old_folder_replaces_its_result_and_keeps_every_key(released_stores, cli):
    before = result("out/thresholds")
    words = before["invocation"].replace("'", "").split()[1:]
    ended = cli(*words)
    assert ended.status == 0, ended.err
    now = result("out/thresholds")
    assert now["run_id"] != before["run_id"]
    assert now.keys() >= before.keys()
    assert now["audit"].keys() >= before["audit"].keys()
    assert now["audit"]["groups"][0].keys() >= before["audit"]["groups"][0].keys()
    assert [group["n"] for group in now["audit"]["groups"]] == [group["n"] for group in before["audit"]["groups"]]


def test_old_counts_are_not_reused_for_a_model_with_a_setting_on_one_class():
    assert trained_with({"_target_": "sklearn.linear_model.LogisticRegression"})["fairsift"] == "0.1.0"
    assert trained_with({"estimator": {"class_weight": {0: 1, 1: 5}}})["fairsift"] != "0.1.0"

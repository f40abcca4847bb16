import os
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BARE, OWN_FILE, ROOT, applicants, result_in

from fairsift.cli.composing import compose, start_hydra, values_of
from fairsift.cli.overrides import to_hydra
from fairsift.commands import run
from fairsift.commands.schema import checked
from fairsift.commands.settings import build_estimator
from fairsift.mitigation import MITIGATORS
from fairsift.running.plan import Plan
from fairsift.running.settings import RunSettings
from fairsift.selection import METHODS

AWKWARD = [
    ">50K",
    "Größe (cm)",
    "my data, v2.csv",
    "1e3",
    "true",
    "007",
    "a=b",
    "~x",
    "#1",
    "R&D",
    "${seed}",
    "it's",
    "C:\\new\\",
    "\\${x}",
]


def config_of(*typed):
    start_hydra(run.Config, None)
    words = [to_hydra(word, run.Config, multirun=False) if "." in word.partition("=")[0] else word for word in typed]
    return values_of(compose(words), run.Config)


def test_awkward_text_needs_no_hydra_quoting():
    keys = ["path", "target", "favorable", "unfavorable", "sensitive", "reference", "drop"]
    for texts in (AWKWARD[:7], AWKWARD[7:]):
        dataset = config_of(*(f"dataset.{key}={text}" for key, text in zip(keys, texts, strict=True)))["dataset"]
        assert [dataset[key] for key in keys] == texts


@settings(max_examples=20)
@given(st.text("ab1 ,=:${}\\()[]'\"é", min_size=1).filter(lambda text: text[0] not in "'\""))
def test_any_label_arrives_as_typed(text):
    assert config_of(f"dataset.favorable={text}")["dataset"]["favorable"] == text


def test_lists_bins_and_nulls():
    dataset = config_of(
        "dataset.sensitive=[sex, Größe (cm),'a, b',x (m, n)]",
        "dataset.reference=[1.0,,null]",
        "dataset.bins.Größe (cm)=[160,170.5]",
        "dataset.bins={age:[25,60], 'a, b': [1]}",
        "dataset.favorable=null",
        "dataset.weight=null",
        "dataset.target='quoted'",
    )["dataset"]
    assert dataset["sensitive"] == ["sex", "Größe (cm)", "a, b", "x (m, n)"]
    assert dataset["reference"] == ["1.0", None, "null"]
    assert dataset["bins"] == {"Größe (cm)": [160, 170.5], "age": [25, 60], "a, b": [1]}
    assert [dataset[key] for key in ("favorable", "weight", "target")] == ["null", None, "quoted"]


def test_keys_are_read_as_their_annotations_say():
    dataset = config_of(
        "dataset.favorable=[1,2,8]",
        "dataset.top=10%",
        "dataset.at_least=2.5",
        "dataset.rename.sex={M:male, 'a: b':007,1:null}",
        "dataset.rename.Größe.XL=large",
        "dataset.unknown.age=[8888,Not stated]",
        "dataset.features=[1e3,a b]",
    )["dataset"]
    assert [dataset[key] for key in ("favorable", "top", "at_least")] == ["[1,2,8]", "10%", 2.5]
    assert dataset["rename"] == {"sex": {"M": "male", "a: b": "007", "1": "null"}, "Größe": {"XL": "large"}}
    odd = config_of("dataset.rename.applicant.sex={null:unknown,True:x,hex_41:y}")["dataset"]["rename"]
    assert odd == {"applicant.sex": {"null": "unknown", "True": "x", "hex_41": "y"}}
    assert (dataset["unknown"], dataset["features"]) == ({"age": ["8888", "Not stated"]}, ["1e3", "a b"])
    assert config_of("audit.tolerance.disparate_impact=[0.9,1.1]")["audit"]["tolerance"] == {
        "disparate_impact": [0.9, 1.1]
    }


def test_in_a_multirun_commas_sweep_unless_they_are_prose():
    for word, written in {
        "dataset.sensitive=sex,[a,b]": "++dataset.sensitive='sex',['a','b']",
        "dataset.path=my data, v2.csv": "++dataset.path='my data, v2.csv'",
        "seed=range(0,3)": "seed=range(0,3)",
    }.items():
        assert to_hydra(word, run.Config, multirun=True) == written


@pytest.mark.parametrize(
    "choice",
    [f"{path.parent.name}={path.stem}" for path in sorted((ROOT / "conf").glob("*/*.yaml"))]
    + [f"mitigation={name}" for name in MITIGATORS]
    + [f"method={name}" for name in METHODS],
)
def test_every_shipped_config_composes_into_valid_settings(choice):
    values = config_of(choice.replace("experiment", "+experiment"))
    config = checked(run.Config, values)
    build_estimator(config.model)
    config.run_settings(method=config.method, mitigation=Plan.of(config.mitigation))
    assert config.method == METHODS.get(values["method"]["name"])


def test_the_command_has_the_librarys_defaults():
    config = checked(run.Config, config_of())
    ours = config.run_settings(test_size=config.test_size, method=config.method, mitigation=Plan.of(config.mitigation))
    assert replace(ours, audit=RunSettings().audit) == RunSettings()
    assert vars(RunSettings().audit).items() <= vars(ours.audit).items()


def test_a_typed_key_replaces_an_experiments_sweep_and_the_comparison_follows(here, store, cli):
    (here / "conf/experiment").mkdir(parents=True)
    (here / "conf/experiment/e.yaml").write_text(
        "# @package _global_\ncompare: {after_multirun: true}\n"
        "hydra: {mode: MULTIRUN, sweeper: {params: {seed: '0,1,2'}}}"
    )
    ended = cli("run", "+experiment=e", *BARE, "seed=5", "output_dir=out")
    assert (ended.status, "1 of 1 runs" in ended.out) == (0, True), ended.err
    assert (result_in("out/0")["config"]["seed"], result_in()["runs_used"]) == (5, 1)


def test_a_sweeps_job_gives_the_command_that_repeats_it(cli):
    applicants(200).rename(columns={"merit": "Größe"}).replace({"group": {"a": "1"}}).to_csv("t.csv", index=False)
    words = ["audit", *OWN_FILE[:3], "dataset.prediction=guess", "audit.scan=false", "tracking.enabled=false"]
    words += ["dataset.sensitive=[group,Größe]", "dataset.rename.group={1:first}", "dataset.bins.Größe=[0],[1]"]
    assert cli(*words, "-m", "output_dir=out").status == 0
    swept = result_in("out/1")
    ended = cli(*shlex.split(swept["invocation"])[1:], "output_dir=again")
    assert ended.status == 0, ended.err
    assert result_in("again")["audit"] == swept["audit"]
    assert "first" in {row["group"] for row in swept["audit"]["groups"]}


def test_options_go_anywhere_on_the_line(here, cli):
    (here / "mine/model").mkdir(parents=True)
    (here / "mine/model/tree.yaml").write_text("_target_: sklearn.tree.DecisionTreeClassifier\nrandom_state: ${seed}")
    assert "DecisionTree" in cli("--config-dir", "mine", "run", "model=tree", "--cfg").out
    assert "seed: 1\n" in cli("run", "--cfg", "seed=1").out
    assert "seed: 2\n" in cli("run", "seed=2", "--cfg", "job").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit model=logit", "has no setting 'model'"),
        ("audit mitigation.constraints.x=[0,1]", "has no setting"),
        ("audit explain=lime", "there is no model_uri"),
        ("audit audit.gate_on=mitigated", "mitigates nothing"),
        ("audit model_uri=m dataset.prediction=guess", "makes the decisions"),
        ("run model_uri=m model.max_depth=2", "model_uri gives the model"),
        ("run input=a.csv", "has no setting 'input'"),
        ("run --port 1", "has no setting 'port'"),
        ("run dataset.threshold=0.5", "fairsift audit"),
        ("run method=none method.max_models=5", "method is none"),
        ("run -m seed=0,1 method=none method.max_models=5", "method is none"),
        ("run engine.name=Dask", "Give engine=local"),
        ("run compare.model=rf", "no comparison follows"),
        ("run +sed=1", "Did you mean 'seed'"),
        ("tune gate.accuracy=[0,1]", "has no setting"),
        ("tune mitigation=lfr", "no effect"),
        ("tune tune.n_trials=3", "no effect"),
        ("tune tune.models=[logit] model.max_depth=2", "does not list xgboost"),
        ("tune tune=mitigation method=base", "no effect"),
        ("compare seed=1", "has no setting 'seed'"),
        ("predict model_uri=m input=a output=b.csv dataset.target=y", "no setting dataset.target"),
        ("ui output_dir=x", "has no setting"),
    ],
)
def test_a_key_that_would_be_ignored_is_an_error(cli, line, message):
    ended = cli(*line.split(), "tracking.enabled=false")
    assert (ended.status, message in ended.err) == (2, True), ended.err


def test_a_users_configs_add_to_and_win_over_the_shipped_ones(here):
    for name, text in {
        "dataset/mine": "path: mine.csv",
        "model/logit": "_target_: sklearn.naive_bayes.GaussianNB",
    }.items():
        (here / "conf" / name).parent.mkdir(parents=True)
        (here / "conf" / f"{name}.yaml").write_text(text)
    config = config_of("dataset=mine", "model=logit")
    assert config["dataset"] == {"path": "mine.csv"}
    assert config["model"]["_target_"].endswith("GaussianNB")


def test_help_and_the_library_import_nothing_that_they_do_not_need():
    code = (
        "import sys; from fairsift.cli.main import main; main(['run', '--help']); "
        "assert not {'numpy', 'hydra', 'rich'} & set(sys.modules); "
        "import fairsift, fairsift.mitigation; fairsift.audit, fairsift.select, fairsift.explain; "
        "import os, fairsift.tracking.models, fairsift.tracking.writing; "
        "assert not [name for name in os.environ if name.startswith('MLFLOW') and 'TELEMETRY' not in name]; "
        "assert not {'mlflow', 'hydra', 'matplotlib', 'optuna'} & set(sys.modules)"
    )
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW")}
    assert "gate.METRIC" in subprocess.check_output([sys.executable, "-c", code], env=clean, text=True)

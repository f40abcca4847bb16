import subprocess
import sys

import pytest
from hydra.types import RunMode
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from fairsift.cli.composing import compose, resolved, start_hydra
from fairsift.cli.overrides import to_hydra
from fairsift.commands.settings import build_estimator
from fairsift.running.mitigating import Plan
from fairsift.selection import METHODS, Method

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


def config_of(*typed, config_dir=None):
    start_hydra("run", config_dir)
    config = compose([part for text in typed for part in to_hydra(text, multirun=False)], RunMode.MULTIRUN)
    return resolved(config, config.hydra)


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


def test_in_a_multirun_commas_sweep_unless_they_are_prose():
    assert to_hydra("dataset.sensitive=sex,[a,b]", multirun=True) == ["++dataset.sensitive='sex',['a','b']"]
    assert to_hydra("dataset.path=my data, v2.csv", multirun=True) == ["++dataset.path='my data, v2.csv'"]


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*/*.yaml")), ids=lambda p: f"{p.parent.name}={p.stem}")
def test_every_shipped_config_composes_into_valid_settings(path):
    config = config_of(f"{path.parent.name}={path.stem}")
    build_estimator(config["model"])
    Plan.of(config["mitigation"])
    if (name := config["method"]["name"]) != "none":
        assert Method(**config["method"]) == METHODS[name]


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
        "assert not {'mlflow', 'hydra', 'matplotlib', 'optuna'} & set(sys.modules)"
    )
    assert (
        "gate.METRIC" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    )

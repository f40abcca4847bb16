"""Nothing of the user's is lost, and no password is written."""

import json
from pathlib import Path

import pytest
from support import BARE, OWN_FILE, applicants, command, free_port, result_in

from fairsift.common.text import without_passwords

OFF = "tracking.enabled=false"
AUDIT = ("audit", *OWN_FILE[:4], "dataset.prediction=guess", "audit.scan=false", OFF)
RUN = ("run", *OWN_FILE, *BARE, OFF)


@pytest.fixture(autouse=True)
def small_file(here):
    applicants(200).to_csv("t.csv", index=False)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("result.json", json.dumps({"files": ["t.csv"], "format_version": 1})),
        ("config.json", "{}"),
        ("report.html", "mine"),
        ("tables/audit_groups.csv", "mine"),
        ("model/MLmodel", "mine"),
        ("model/weights.pkl", "mine"),
        ("multirun.yaml", "mine: 1"),
    ],
)
def test_someone_elses_file_is_refused_before_any_work(cli, name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    before = contents()
    ended = cli(*RUN, "output_dir=.", "dataset.target=absent", *(["-m"] if name == "multirun.yaml" else []))
    assert (ended.status, f"{name} is in the way" in ended.err) == (2, True), ended.err
    assert contents() == before


def test_a_model_goes_only_for_a_new_one(cli):
    assert cli(*RUN, "explain=shap", "output_dir=.").status == 0
    model = contents("model")
    assert Path("model/MLmodel") in model
    assert list(Path("tables").glob("explanation_*"))
    Path("tables/mine.csv").write_text("keep")
    for words in (AUDIT, AUDIT, (*RUN, "tracking.log_model=false")):
        assert cli(*words, "output_dir=.").status == 0
        assert contents("model") == model
        assert result_in(".")["model_uri"] is None
    assert not list(Path("tables").glob("explanation_*"))
    assert cli(*RUN, "model.C=0.01", "output_dir=.").status == 0
    assert contents("model") != model
    assert Path("tables/mine.csv").read_text() == "keep"
    assert "its own model_uri" in cli("run", *OWN_FILE, OFF, "model_uri=model", "output_dir=.").err


def test_a_listed_file_outside_the_folder_stays(cli):
    cli(*AUDIT, "output_dir=out")
    Path("out/result.json").write_text(json.dumps(result_in() | {"files": [*result_in()["files"], "../t.csv"]}))
    assert cli(*AUDIT, "output_dir=out").status == 0
    assert Path("t.csv").exists()


def test_a_sweep_goes_to_the_home_folder_and_can_be_repeated(cli, here, monkeypatch):
    monkeypatch.setenv("HOME", str(here / "home"))
    for _ in range(2):
        assert cli(*AUDIT, "-m", "seed=0,1", "output_dir=~/x").status == 0
    assert result_in("home/x/1")["config"]["seed"] == 1
    assert not Path("~").exists()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@host/db",
        "postgresql://me:a/b@hunter2@host/db",
        "postgresql://host/db?sslmode=require&password=hunter2",
        "https://hunter2@host/model",
        "https://host/m?X-Amz-Signature=hunter2&a=1",
        "mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3Dhunter2",
    ],
)
def test_passwords_are_hidden(url):
    assert "hunter2" not in without_passwords(f"The store {url} failed.")


def test_other_text_is_not_taken_for_a_password():
    text = "models:/loans@live sqlite:///a@b.db dataset.key=id http://127.0.0.1:5000/?workflowType=x me@example.org"
    assert without_passwords(text) == text


@pytest.mark.parametrize("launcher", ["basic", "submitit_local"])
def test_no_byte_of_a_password_is_written(here, store, launcher):
    address = f"127.0.0.1:{free_port()}"
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/e.yaml").write_text(
        f"# @package _global_\ntracking:\n  tags:\n    source: http://{address}/?token=hunter2\n"
    )
    storage = f"tune.storage=postgresql+psycopg2://me:hunter2@{address}/db"
    words = ("-m", "+experiment=e", storage, f"hydra/launcher={launcher}", "output_dir=out")
    failed = command(here, "tune", "tune.models=[logit]", *words)
    assert "tune.storage could not be opened" in failed.err
    done = command(here, *AUDIT[:-1], f"tracking.tags.db=mysql://me:hunter2@{address}", *words[:2], *words[3:])
    assert done.status == 0, done.err
    assert result_in("out/0")["config"]["tracking"]["tags"]["db"] == f"mysql://***@{address}"
    assert "hunter2" not in failed.out + failed.err + done.out + done.err
    assert [path for path, content in contents().items() if b"hunter2" in content] == [Path("conf/experiment/e.yaml")]


def test_a_password_in_a_swept_config_file_is_not_stored_with_the_jobs_results(here):
    Path("conf/tune").mkdir(parents=True)
    for name in "ab":
        storage = f"postgresql+psycopg2://me:hunter2@127.0.0.1:{free_port()}/db"
        Path(f"conf/tune/{name}.yaml").write_text(f"defaults: [stopping, _self_]\nstorage: {storage}\n")
    ended = command(here, "tune", "-m", "tune=a,b", "hydra/launcher=submitit_local", "tracking.enabled=false")
    assert "tune.storage could not be opened" in ended.err
    assert {path.parent for path, content in contents().items() if b"hunter2" in content} == {Path("conf/tune")}

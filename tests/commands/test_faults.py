import errno
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from support import (
    BARE,
    FAIRSIFT,
    applicants,
    client_in,
    command,
    free_port,
    result_in,
    running,
    runs_of,
    serving,
    wait_for,
)

from fairsift.tracking.record import Record
from fairsift.tracking.writing import Run

AUDIT = (
    "audit",
    "dataset.path=t.csv",
    "dataset.sensitive=group",
    "dataset.prediction=guess",
    "dataset.favorable=yes",
    "audit.scan=false",
)


@pytest.fixture(autouse=True)
def small_file(here):
    applicants(50).to_csv("t.csv", index=False)


def is_sound():
    with closing(sqlite3.connect("mlflow.db")) as database:
        return database.execute("pragma integrity_check").fetchone() == ("ok",)


def test_eight_runs_at_once_on_a_store_that_does_not_exist(here):
    with ExitStack() as stack:
        processes = [
            stack.enter_context(running([*FAIRSIFT, *AUDIT], here, stdout=subprocess.DEVNULL)) for _ in range(8)
        ]
        assert [process.wait(300) for process in processes] == [0] * 8
    assert [run.info.status for run in runs_of(client_in(here))] == ["FINISHED"] * 8
    assert len({result_in(path.parent)["run_id"] for path in here.glob("outputs/*/*/result.json")}) == 8
    assert is_sound()


def test_a_kill_during_store_creation_leaves_no_store(here):
    code = "from fairsift.tracking.store import *; open_client(tracking_uri())"
    with running([sys.executable, "-c", code], here):
        wait_for(lambda: list(here.glob(".*.mlflow.db*")))
    assert not Path("mlflow.db").exists()
    assert command(here, *AUDIT).status == 0
    assert [run.info.status for run in runs_of(client_in(here))] == ["FINISHED"]
    assert not list(here.glob(".*.mlflow.db*"))


@pytest.mark.parametrize(
    ("how", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)], ids=str
)
def test_a_stopped_run_is_marked_and_the_earlier_result_stays(here, store, cli, how, status):
    cli(*AUDIT, "output_dir=out", "tracking.enabled=false")
    earlier = Path("out/result.json").read_bytes()
    endless = ("run", *BARE, "model=mlp", "method=base", "method.max_models=1000", "engine.n_jobs=2", "output_dir=out")
    # A test runner may ignore SIGINT, and its children would inherit that.
    options = {
        "stderr": subprocess.PIPE,
        "text": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with running([*FAIRSIFT, *endless], here, **options) as process:
        wait_for(lambda: [run for run in runs_of(store) if run.data.params])
        os.killpg(process.pid, how)
        error = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert "Traceback" not in error
    assert [run.info.status for run in runs_of(store)] == ["KILLED"]
    assert Path("out/result.json").read_bytes() == earlier
    assert is_sound()


def test_an_unreachable_server_costs_no_result_and_shows_no_password(here):
    uri = f"http://me:secret@127.0.0.1:{free_port()}"
    ended = command(here, "run", *BARE, "mitigation=thresholds", "output_dir=out", MLFLOW_TRACKING_URI=uri)
    assert ended.status == 0
    assert "Tracking to http://***@127.0.0.1" in ended.err
    assert "secret" not in ended.out + ended.err
    assert (result_in()["run_id"], result_in()["model_uri"]) == (None, "out/model")


def test_a_damaged_store_is_left_alone(cli):
    Path("mlflow.db").write_text("not a database")
    ended = cli(*AUDIT, "output_dir=out")
    assert ended.status == 0
    assert "failed" in ended.err
    assert result_in()["audit"]["groups"]
    assert Path("mlflow.db").read_text() == "not a database"


def test_an_unwritable_folder_is_refused_before_any_work(cli):
    ended = cli("run", "output_dir=t.csv/out", "tracking.enabled=false")
    assert ended.status == 2
    assert "cannot be written to" in ended.err


def test_a_full_disk_keeps_the_earlier_files_and_mlflow_gets_the_result(cli, store, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    cli(*AUDIT, "output_dir=out", "tracking.enabled=false")
    earlier, write, written = files(), Path.write_bytes, []

    def until_full(path, content):
        if "out" not in path.parts:
            return write(path, content)
        written.append(write(path, content[:100]))
        if len(written) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return 100

    monkeypatch.setattr(Path, "write_bytes", until_full)
    ended = cli(*AUDIT, "seed=1", "output_dir=out")
    assert ended.status == 2
    assert "No space left" in ended.err
    assert files() == earlier
    (run,) = runs_of(store)
    assert run.info.run_id in ended.err
    assert "result.json" in {artifact.path for artifact in store.list_artifacts(run.info.run_id)}


def test_a_shared_server_takes_runs_models_and_comparisons(here, tmp_path_factory, empty_store):
    served, port = tmp_path_factory.mktemp("server"), free_port()
    (served / "mlflow.db").write_bytes(empty_store.read_bytes())
    words = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    own_file = ("dataset.path=t.csv", "dataset.target=hired", "dataset.favorable=yes", "dataset.sensitive=group")
    with serving(words, served, port) as address:
        for typed in (
            lambda: ("run", *own_file, *BARE, "mitigation=reweighing", "output_dir=out"),
            lambda: ("predict", f"model_uri={result_in()['model_uri']}", "input=t.csv", "output=o.parquet"),
            lambda: ("compare", "output_dir=out"),
        ):
            ended = command(here, *typed(), MLFLOW_TRACKING_URI=address)
            assert ended.status == 0, ended.err
            assert all(line.endswith(" s)") for line in ended.err.splitlines())  # only progress, on a slow machine
    assert result_in()["runs_used"] == 1
    assert not Path("mlflow.db").exists()


def test_two_runs_that_store_the_same_data_set_at_once_both_finish(store):
    """The second run comes between the first one's check for the data set and its insert."""
    from sqlalchemy import event
    from sqlalchemy.orm import Session

    records = [Record(name, tags={"data_fingerprint": "abc"}, files={"report.html": b"."}) for name in "ab"]
    first, second = (Run.start(store.tracking_uri, None, record) for record in records)
    overtaken = []

    def overtake(session, *_):
        if not overtaken and any(type(row).__name__ == "SqlDataset" for row in session.new):
            overtaken.append(True)
            second.finish(records[1])

    event.listen(Session, "before_flush", overtake)
    try:
        first.finish(records[0])
    finally:
        event.remove(Session, "before_flush", overtake)
    assert overtaken
    for run in map(store.get_run, (first.id, second.id)):
        assert (run.info.status, len(run.inputs.dataset_inputs)) == ("FINISHED", 1)

"""Helpers that several test modules share."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

ROOT = Path(__file__).resolve().parents[1]
FAIRSIFT = [sys.executable, "-m", "fairsift"]
UNTRACKED = ("tracking.enabled=false", "output_dir=out")
OWN_FILE = (
    "dataset.path=t.csv",
    "dataset.target=hired",
    "dataset.favorable=yes",
    "dataset.sensitive=group",
    "dataset.drop=[score,guess]",
)
BARE = ("model=logit", "method=none", "mitigation=none", "explain=none", "audit.scan=false")


class Ended(NamedTuple):
    status: int
    out: str
    err: str


def unavailable(reason):
    """Skip for want of something optional. CI must have everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def command(folder, *words, **environment):
    """Run the command in a process of its own."""
    done = subprocess.run(
        [*FAIRSIFT, *words], cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )
    return Ended(done.returncode, done.stdout, done.stderr)


def result_in(folder="out"):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(folder, "result.json").read_text(), parse_constant=refuse)


def client_in(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder}/mlflow.db")


def runs_of(client, experiment="fairsift"):
    found = client.get_experiment_by_name(experiment)
    return client.search_runs([found.experiment_id]) if found else []


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def fetch(url, body=None):
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return response.read()


@contextmanager
def running(words, folder, **options):
    """A process that is killed, with its children, at the end of the block."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(words, cwd=folder, env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(words, folder, port):
    address = f"http://127.0.0.1:{port}"
    with running(words, folder) as process:

        def is_up():
            assert process.poll() is None, "the server ended"
            with suppress(OSError):
                fetch(f"{address}/health")
                return True
            return False

        wait_for(is_up)
        yield address


def applicants(n=600, groups=("a", "b"), seed=0):
    """A table in which the first group is favoured, through the proxy `club`."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(len(groups), size=n)
    merit, club = rng.normal(size=n), (codes == 0) + rng.normal(0, 0.4, n)
    chance = (1 / (1 + np.exp(-(2 * merit + 2 * club - 1)))).round(4)
    return pd.DataFrame(
        {
            "group": np.array(groups)[codes],
            "merit": merit.round(4),
            "club": club.round(4),
            "town": rng.choice(["north", "south", "east"], n),
            "score": chance,
            "hired": np.where(rng.random(n) < chance, "yes", "no"),
            "guess": np.where(chance >= 0.5, "yes", "no"),
        }
    )


def rows_with(**cells):
    """y_true, y_pred and groups with the given (tp, fp, fn, tn) for each group."""
    rows = [
        (truth, decision, group)
        for group, counts in cells.items()
        for (truth, decision), count in zip([(1, 1), (0, 1), (1, 0), (0, 0)], counts, strict=True)
        for _ in range(count)
    ]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


class GivenScores(ClassifierMixin, BaseEstimator):
    """A fitted model whose score is its input's first column."""

    classes_ = np.array(["no", "yes"])

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        scores = np.asarray(X)[:, 0]
        return np.column_stack([1 - scores, scores])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

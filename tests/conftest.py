import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from support import Ended, client_in, unavailable

from fairsift.cli.main import main
from fairsift.data.demo import load_demo
from fairsift.datasets.sources import SOURCES, data_folder
from fairsift.datasets.studies import load_study

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data() -> Path:
    """The folder of study files. Tests never download them."""
    folder = data_folder()
    if not all((folder / name / file).exists() for name in SOURCES for file in SOURCES[name].hashes):
        unavailable("the study data is absent: set FAIRSIFT_DATA_DIR (see docs/data.md)")
    return folder


@pytest.fixture(scope="session")
def study(real_data):
    """Load a study data set by name."""
    return cache(load_study)


@pytest.fixture(scope="session")
def demo():
    return load_demo()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Making MLflow's tables takes seconds, so tests start from a copy."""
    folder = tmp_path_factory.mktemp("empty-store")
    code = "from fairsift.tracking.store import *; open_client(tracking_uri())"
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    # The default experiment points into this folder, and fairsift never uses it.
    return folder / "mlflow.db"


@pytest.fixture
def store(here, empty_store):
    """A client on the working folder's store."""
    shutil.copy(empty_store, here)
    return client_in(here)


@pytest.fixture
def cli(here, capsys):
    """Run the command in this process, which is much quicker than starting another."""

    def call(*words):
        status = main([str(word) for word in words])
        return Ended(status, *capsys.readouterr())

    return call

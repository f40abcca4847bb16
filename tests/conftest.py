import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from fairsift.data.demo import load_demo
from fairsift.data.sources import SOURCES, data_folder
from fairsift.data.studies import load_study

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip for want of something optional. CI must have everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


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

"""What release 0.1.0 wrote, unpacked. scripts/make_released_fixtures.py made the archives."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def released(here):
    """The working folder, as a user of 0.1.0 left it."""
    for archive in (Path(__file__).parent / "0.1.0").glob("*.tar.xz"):
        shutil.unpack_archive(archive, here)
    return here


@pytest.fixture
def released_stores(released):
    for dump in released.glob("*.db.sql"):
        with closing(sqlite3.connect(dump.with_suffix(""))) as database:
            database.executescript(dump.read_text().replace("/FIXTURE_FOLDER", released.as_posix()))
    return released


@pytest.fixture
def decisions(released):
    """What each stored model decided on new.csv under 0.1.0."""
    return pd.read_csv("decisions.csv")

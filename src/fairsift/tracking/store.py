"""Which MLflow store to use, and opening it safely."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fairsift.common.storage import create_once, sqlite_file
from fairsift.common.text import cause_of, without_passwords
from fairsift.errors import InputError

if TYPE_CHECKING:
    from mlflow import MlflowClient

_TELEMETRY = "MLFLOW_DISABLE_TELEMETRY"


def tracking_uri() -> str:
    """The user's choice, or else MLflow's own default, so that a bare `mlflow ui` finds the runs."""
    if (mlflow := sys.modules.get("mlflow")) and mlflow.is_tracking_uri_set():
        return mlflow.get_tracking_uri()
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(Path("mlflow.db"))


def existing_tracking_uri() -> str:
    """For commands that only read, and so must not make an empty store by mistake."""
    if (file := sqlite_file(tracking_uri())) is not None and not file.exists():
        raise InputError(f"There is no MLflow store at {file}. Run `fairsift run` here, or set MLFLOW_TRACKING_URI.")
    return tracking_uri()


@contextmanager
def without_telemetry() -> Iterator[None]:
    """MLflow reports usage to its makers unless told not to. It asks at import, and at each call."""
    is_unset = _TELEMETRY not in os.environ
    os.environ.setdefault(_TELEMETRY, "true")
    try:
        yield
    finally:
        if is_unset:
            os.environ.pop(_TELEMETRY, None)


def open_client(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    if (file := sqlite_file(uri)) is not None:
        create_once(file, _create_tables)
    return MlflowClient(uri)


@contextmanager
def reading_store() -> Iterator["MlflowClient"]:
    uri = existing_tracking_uri()
    try:
        with without_telemetry():
            yield open_client(uri)
    except InputError:
        raise
    except Exception as error:  # each kind of store fails in its own ways
        message = f"The MLflow store at {uri} could not be read ({cause_of(error)}). Check MLFLOW_TRACKING_URI."
        raise InputError(without_passwords(message)) from error


def default_experiment(client: "MlflowClient") -> str:
    """The one that MLflow's own variables name, which `mlflow.set_experiment` sets too, or else ours."""
    if name := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
        return name
    if number := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        return client.get_experiment(number).name
    return "/Shared/fairsift" if client.tracking_uri.startswith("databricks") else "fairsift"  # which wants a path


def _create_tables(file: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(_sqlite_uri(file), "./mlruns").engine.dispose()


def _sqlite_uri(file: Path) -> str:
    return f"sqlite:///{quote(file.absolute().as_posix(), safe='/: ')}"

"""Loading a logged model. MLflow calls `_load_pyfunc`, so every saved model holds this module's name."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairsift.errors import InputError
from fairsift.saving.fair_model import FairModel
from fairsift.saving.packaging import DATA_FOLDER
from fairsift.tracking.store import existing_tracking_uri, without_passwords


def load_model(uri: str) -> FairModel:
    with tempfile.TemporaryDirectory(prefix="fairsift-") as scratch:
        folder = Path(uri) if Path(uri).is_dir() else _download(uri, scratch)
        if not (folder / "data" / DATA_FOLDER).is_dir():
            raise InputError(f"model_uri is {uri!r}, which holds no fairsift model. Give the one that the run printed.")
        return FairModel.load(folder / "data" / DATA_FOLDER)


def _download(uri: str, folder: str) -> Path:
    hint = "Give the model_uri that the run printed, from the same folder or with the same MLFLOW_TRACKING_URI."
    if ":/" not in uri:
        raise InputError(f"There is no model at {uri!r}. {hint}")
    store = existing_tracking_uri() if uri.startswith(("runs:", "models:")) else None
    import mlflow.artifacts

    try:
        return Path(mlflow.artifacts.download_artifacts(uri, dst_path=folder, tracking_uri=store))
    except Exception as error:  # each kind of store fails in its own ways
        raise InputError(without_passwords(f"The model {uri!r} could not be fetched ({error}). {hint}")) from error


class _Served:
    def __init__(self, model: FairModel) -> None:
        self._model = model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> np.ndarray:
        return self._model.predict(model_input)


def _load_pyfunc(data_path: str) -> _Served:
    return _Served(FairModel.load(Path(data_path)))

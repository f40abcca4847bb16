"""A saved model as MLflow's pyfunc and its scoring server see it."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairsift.files.numbers import decimal_mark
from fairsift.saving.fair_model import FairModel
from fairsift.saving.packaging import read_model

_SERVER_MODULE = "mlflow.pyfunc.scoring_server"


class ServedModel:
    def __init__(self, data_path: str) -> None:
        self._model = model = read_model(Path(data_path))
        if _SERVER_MODULE in sys.modules and model.columns:
            _read_csv_requests_as_text(sys.modules[_SERVER_MODULE], model)

    def predict(self, model_input: Any, params: Any = None) -> np.ndarray:
        return self._model.predict(model_input)

    def get_raw_model(self) -> FairModel:
        return self._model


def _read_csv_requests_as_text(server: Any, model: FairModel) -> None:
    """The server reads CSV with pandas' defaults, so 01234 would reach the model as 1234, and NA as a gap.

    No signature prevents the second, and MLflow has no hook. So its reader is wrapped, for this model's requests.
    """
    read_others = server.parse_csv_input
    signature = [{"type": "any", "name": name, "required": True} for name in model.columns or ()]

    def parse_csv_input(csv_input: Any, schema: Any = None) -> pd.DataFrame:
        if schema is None or schema.to_dict() != signature:
            return read_others(csv_input, schema)
        try:
            table = pd.read_csv(csv_input, dtype="str", na_filter=False, index_col=False).astype("category")
            return model.inputs(table, decimal_mark(table.head(400).to_numpy()) or ".")
        except ValueError as error:
            from mlflow.exceptions import MlflowException

            raise MlflowException.invalid_parameter_value(str(error)) from error

    server.parse_csv_input = parse_csv_input

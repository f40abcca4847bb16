"""Opening whatever `model_uri=` names: a fairsift model, any MLflow model, or a joblib file."""

import atexit
import json
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import yaml

from fairsift.common.text import cause_of, without_passwords
from fairsift.errors import InputError
from fairsift.mitigation.base import Mitigator
from fairsift.models.adapter import refusals_explained
from fairsift.models.inspecting import recorded_width
from fairsift.saving.columns import OPEN_KINDS, Column, find_input, holds_file_text, read_columns
from fairsift.saving.fair_model import FairModel
from fairsift.saving.inspecting import columns_by_position, estimator_columns, signature_columns
from fairsift.saving.packaging import DATA_PATH, read_model
from fairsift.saving.xgboost_categories import Recorded, check_categories
from fairsift.tracking.store import existing_tracking_uri, without_telemetry

_NATIVE_FLAVORS = ("sklearn", "xgboost", "lightgbm", "catboost")
_HINT = (
    "Give a model's folder, a joblib file, or an MLflow URI such as runs:/<id>/model or models:/<name>/<version>. "
    "For a URI, work in the folder of its store or set MLFLOW_TRACKING_URI."
)


@dataclass(frozen=True)
class LoadedModel:
    """A model, with what is known of the input that it expects.

    Attributes:
        estimator: The native estimator if there is one, a `FairModel` for fairsift's own, or else MLflow's pyfunc.
        schema: The columns that it reads, in order. None if the model does not name them.
        by_position: The columns whose categories XGBoost cannot match by name, with what it recorded of them.

    Example:
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from fairsift.saving import LoadedModel
        >>> tree = DecisionTreeClassifier().fit(pd.DataFrame({"income": [10, 90]}), ["no", "yes"])
        >>> LoadedModel.of(tree).predict(pd.DataFrame({"name": ["a"], "income": ["80"]}, dtype="category")).tolist()
        ['yes']
    """

    estimator: Any
    schema: Sequence[Column] | None
    by_position: Mapping[str, Recorded] = field(default_factory=dict)

    @classmethod
    def of(cls, estimator: Any, declared: list[Column] | None = None) -> "LoadedModel":
        if not hasattr(estimator, "predict"):
            raise InputError(
                f"model_uri holds a {type(estimator).__name__}, which has no predict. Save the model alone."
            )
        if isinstance(estimator, Mitigator) and estimator.needs_sensitive_features:
            estimator = FairModel.of(estimator)  # which finds the groups among the columns
        schema = estimator.schema if isinstance(estimator, FairModel) else estimator_columns(estimator, declared)
        return cls(estimator, schema, columns_by_position(estimator, schema))

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns that it reads."""
        return None if self.schema is None else [column.name for column in self.schema]

    def inputs(self, table: pd.DataFrame, decimal: str | None = ".", dayfirst: bool | None = None) -> pd.DataFrame:
        """A file's raw table as the model expects it: its columns, in its order and types.

        If the model names no columns, all of the table's are taken, in order.
        """
        if isinstance(self.estimator, FairModel):
            inputs = self.estimator.inputs(table, decimal, dayfirst)
        else:
            self.check_width(table.shape[1])
            inputs = read_columns(self.schema or [Column(name) for name in table], table, decimal, dayfirst)
        for name, recorded in self.by_position.items():
            check_categories(inputs[name], recorded)
        return inputs

    def keeping_text(self, table: pd.DataFrame, typed: Iterable[str]) -> pd.DataFrame:
        """Text in the `typed` columns, whose format has types, stays text unless the model names another type."""
        known = {find_input(c.name, table.columns) for c in self.schema or () if c.kind not in OPEN_KINDS}
        texts = [name for name in typed if name not in known and holds_file_text(table[name])]
        return table.astype(dict.fromkeys(texts, "str")) if texts else table

    def check_width(self, n_columns: int) -> None:
        """A model that names no columns must get just as many as it was fitted on."""
        if self.schema is None and (expected := recorded_width(self.estimator) or n_columns) != n_columns:
            raise InputError(
                f"The model takes {expected} unnamed columns, but there are {n_columns}. Give just its features, "
                "in the order of training, or log the model with a signature."
            )

    def predict(self, table: pd.DataFrame, decimal: str | None = ".", dayfirst: bool | None = None) -> np.ndarray:
        """The model's own decisions on a file's raw table."""
        inputs = self.inputs(table, decimal, dayfirst)
        with refusals_explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X has feature names, but")  # it was fitted on an array
            decided = np.asarray(self.estimator.predict(inputs))
        if decided.size != len(table):
            raise InputError(f"The model's predict gave the shape {decided.shape}. It must give one decision a row.")
        return decided.reshape(-1)


@without_telemetry()
def load_model(uri: str | Path) -> LoadedModel:
    """Open a saved model. This runs the code in its file, so load only models that you trust.

    Args:
        uri: A model's folder, a joblib file, or an MLflow URI: `runs:/<id>/model`, `models:/<name>/<version>` or
            `models:/<name>@<alias>`.

    Returns:
        The model, with what is known of its columns.

    Example:
        >>> import tempfile
        >>> import joblib
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from fairsift.saving import load_model
        >>> tree = DecisionTreeClassifier().fit(pd.DataFrame({"income": [10, 90]}), ["no", "yes"])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     load_model(joblib.dump(tree, f"{folder}/tree.joblib")[0]).columns
        ['income']
    """
    uri = str(uri)
    try:
        path = Path(uri).expanduser()
        return _open(path if path.exists() else _download(uri))
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            without_passwords(
                f"The model {uri!r} needs the module {error.name!r}. Install it, or put it on PYTHONPATH."
            )
        ) from error
    except Exception as error:  # each kind of store, flavour and broken file fails in its own ways
        raise InputError(
            without_passwords(f"The model {uri!r} could not be loaded ({cause_of(error)}). {_HINT}")
        ) from error


def _download(uri: str) -> Path:
    if ":/" not in uri:
        raise InputError(f"There is no model at {uri!r}. {_HINT}")
    store = existing_tracking_uri() if uri.startswith(("runs:", "models:")) else None
    import mlflow.artifacts

    # A pyfunc may open its files as late as its first prediction, so they stay until the process ends.
    folder = tempfile.mkdtemp(prefix="fairsift-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(mlflow.artifacts.download_artifacts(uri, dst_path=folder, tracking_uri=store))


def _open(path: Path) -> LoadedModel:
    if path.is_file():
        return LoadedModel.of(joblib.load(path))
    if (path / DATA_PATH).is_dir():
        return LoadedModel.of(read_model(path / DATA_PATH))
    if not (path / "MLmodel").is_file():
        fix = f"Did you mean {str(path / 'model')!r}?" if (path / "model").is_dir() else _HINT
        raise InputError(f"model_uri is {str(path)!r}, which holds no model: it has no MLmodel file. {fix}")
    description = yaml.safe_load((path / "MLmodel").read_text(encoding="utf-8"))
    declared = signature_columns(json.loads((description.get("signature") or {}).get("inputs") or "[]"))
    by_position = {}
    import mlflow

    for flavor in _NATIVE_FLAVORS:
        if flavor in description["flavors"]:
            estimator = getattr(mlflow, flavor).load_model(str(path))
            if hasattr(estimator, "get_params"):  # a bare booster is no estimator
                return LoadedModel.of(estimator, declared)
            declared = estimator_columns(estimator, declared)
            by_position = columns_by_position(estimator, declared)
    return LoadedModel(mlflow.pyfunc.load_model(str(path)), declared, by_position)

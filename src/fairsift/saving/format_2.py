"""Format 2: fairsift's own objects as JSON, beside a pickle of the third-party estimators.

In the JSON, a list is a list, and every other container is an object with a "type". One of our classes is named
by its package and its name, so it may move between a package's files. Any other change to it needs a migration.
"""

import io
import json
import math
import pickle
import sys
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from sklearn.pipeline import Pipeline

from fairsift.errors import InputError
from fairsift.saving.fair_model import FairModel

_MODEL_FILE, _ESTIMATORS_FILE = "model.json", "estimators.pkl"


def to_files(model: FairModel) -> dict[str, bytes]:
    estimators: list[Any] = []
    document = _to_json(model, estimators)

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> tuple[str, list[Any]] | None:
            """Our encoder may lie deep in a user's own model, such as a grid search."""
            if not _is_ours(part):
                return None
            inner: list[Any] = []
            return json.dumps(_to_json(part, inner)), inner

    Pickler(pickled := io.BytesIO()).dump(estimators)
    return {_MODEL_FILE: json.dumps(document, allow_nan=False).encode(), _ESTIMATORS_FILE: pickled.getvalue()}


def from_files(folder: Path) -> FairModel:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, saved: tuple[str, list[Any]]) -> Any:
            return _from_json(json.loads(saved[0]), saved[1])

    with (folder / _ESTIMATORS_FILE).open("rb") as file:
        estimators = Unpickler(file).load()
    return _from_json(json.loads((folder / _MODEL_FILE).read_bytes()), estimators)


def _is_ours(value: object) -> bool:
    return type(value).__module__.startswith("fairsift.")


def _to_json(value: Any, estimators: list[Any]) -> Any:
    """Whatever is neither plain nor ours is added to `estimators`."""

    def items(values: Any) -> list[Any]:
        return [_to_json(item, estimators) for item in values]

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if type(value) is float and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is list:
        return items(value)
    if type(value) is tuple:
        return {"type": "tuple", "items": items(value)}
    if type(value) is dict:
        return {"type": "dict", "keys": items(value), "items": items(value.values())}
    if type(value) is np.ndarray and value.dtype.kind in "biufUO":
        return {"type": "array", "dtype": value.dtype.str, "shape": value.shape, "items": items(value.ravel().tolist())}
    if _is_ours(value):
        name = f"{type(value).__module__.split('.')[1]}.{type(value).__name__}"
        return {"type": name, "fields": dict(zip(vars(value), items(vars(value).values()), strict=True))}
    if type(value) is Pipeline and any(_is_ours(step) for _, step in value.steps):
        return {"type": "pipeline", "items": items(value.steps)}
    estimators.append(value)
    return {"type": "estimator", "position": len(estimators) - 1}


def _from_json(node: Any, estimators: list[Any]) -> Any:
    if isinstance(node, list):
        return [_from_json(item, estimators) for item in node]
    if not isinstance(node, dict):
        return node
    items = _from_json(node.get("items"), estimators)
    match node["type"]:
        case "float":
            return float(node["value"])
        case "tuple":
            return tuple(items)
        case "dict":
            return dict(zip(_from_json(node["keys"], estimators), items, strict=True))
        case "array":
            return np.array(items, dtype=node["dtype"]).reshape(node["shape"])
        case "pipeline":
            return Pipeline(items)
        case "estimator":
            return estimators[node["position"]]
    value: Any = object.__new__(_our_class(node["type"]))
    vars(value).update({name: _from_json(field, estimators) for name, field in node["fields"].items()})
    return value


def _our_class(saved_name: str) -> type:
    package, name = saved_name.split(".")
    for home, module in list(sys.modules.items()):
        if home.startswith(f"fairsift.{package}.") and getattr(vars(module).get(name), "__module__", None) == home:
            return vars(module)[name]
    raise InputError(f"This model holds a {saved_name}, which this fairsift lacks. Upgrade fairsift.")

"""A FairModel as a folder in MLflow's format. Writing it needs no import of MLflow, which takes seconds."""

import json
import platform
import sys
import uuid
from datetime import UTC, datetime
from importlib.metadata import distributions, packages_distributions, version
from pathlib import Path
from typing import Any

import yaml

from fairsift import __version__
from fairsift.common.formats import MODEL_FORMAT, check_format
from fairsift.saving.fair_model import FairModel
from fairsift.saving.format_1 import load_format_1
from fairsift.saving.format_2 import from_files, to_files
from fairsift.saving.inspecting import parts_of

DATA_PATH = "data/fair_model"
# What importing the loader needs. fairsift itself is not listed: it is not on a package index, so its name
# there could be anyone's package.
_REQUIREMENTS = (
    "charset-normalizer cloudpickle joblib mlflow narwhals numpy pandas pyarrow pyyaml rich scikit-learn scipy"
)


def model_files(model: FairModel) -> dict[str, bytes]:
    """The files of the model's folder, by name. It has no input example, which would be someone's row."""
    requirements = _requirements(model)
    python = platform.python_version()
    description = {
        "flavors": {
            "python_function": {
                "loader_module": "fairsift.tracking.models",
                "data": DATA_PATH,
                "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
                "python_version": python,
            }
        },
        "metadata": {
            "format_version": MODEL_FORMAT,
            "fairsift": __version__,
            "column_kinds": {column.name: column.kind for column in model.schema or ()},
        },
        "mlflow_version": version("mlflow"),
        "model_uuid": uuid.uuid4().hex,
        "utc_time_created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"),
        "signature": _signature(model),
    }
    documents = {
        "MLmodel": description,
        "python_env.yaml": {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]},
        "conda.yaml": {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": requirements}]},
    }
    data = to_files(model) | {"format.json": json.dumps({"format_version": MODEL_FORMAT}).encode()}
    return {
        **{name: yaml.safe_dump(document).encode() for name, document in documents.items()},
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
        **{f"{DATA_PATH}/{name}": content for name, content in data.items()},
    }


def read_model(data_folder: Path) -> FairModel:
    """Open the data of a saved model of any format. This runs the code in its pickle."""
    saved_format = json.loads((data_folder / "format.json").read_bytes())["format_version"]
    check_format(saved_format, MODEL_FORMAT, "This model")
    return load_format_1(data_folder) if saved_format == 1 else from_files(data_folder)


def _signature(model: FairModel) -> dict[str, Any]:
    label_type = {bool: "boolean", int: "long", float: "double"}.get(type(model.labels.favorable), "string")
    # MLflow would refuse whole numbers for a "double" column, and gaps in a "long" one. The model checks types.
    inputs = [{"type": "any", "name": name, "required": True} for name in model.columns or ()]
    return {
        "inputs": json.dumps(inputs) if inputs else None,
        "outputs": json.dumps([{"type": label_type, "required": True}]),
    }


def _requirements(model: FairModel) -> list[str]:
    packages = set(_REQUIREMENTS.split()) | ({"polars"} if getattr(model.layout, "is_polars", False) else set())
    modules = {str(getattr(part, "__module__", "")).partition(".")[0] for part in parts_of(model)}
    if unlisted := modules - {"", "None", "fairsift", "sklearn", "__main__", *packages, *sys.stdlib_module_names}:
        packages |= set().union(*map(_distributions_of, unlisted))
    return [f"{name}=={version(name)}" for name in sorted(packages)]


def _distributions_of(module: str) -> set[str]:
    if any(distributions(name=module)):  # the usual case needs no search through every installed package
        return {module}
    return set(packages_distributions().get(module, ()))

"""A FairModel as a folder in MLflow's format."""

import warnings
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairsift import __version__
from fairsift.common.formats import MODEL_FORMAT
from fairsift.tracking.helper import helper
from fairsift.tracking.writing import on_disk

if TYPE_CHECKING:
    from fairsift.saving.fair_model import FairModel

DATA_FOLDER = "fair_model"
# fairsift itself is not listed: it is not on a package index, so its name there could be anyone's package.
_REQUIREMENTS = ("cloudpickle", "mlflow", "numpy", "pandas", "scikit-learn", "scipy")


def model_files(model: "FairModel") -> dict[str, bytes]:
    """It has no input example, which would be someone's row."""
    label_type = {bool: "boolean", int: "long", float: "double"}.get(type(model.labels.favorable), "string")
    metadata = {"format_version": MODEL_FORMAT, "fairsift": __version__, "column_kinds": model.kinds}
    return helper().send(_package, model.to_files(), model.columns, label_type, metadata)()


def _package(data: dict[str, bytes], columns: list[str], label_type: str, metadata: dict[str, Any]) -> dict[str, bytes]:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.types.schema import AnyType

    # MLflow would refuse whole numbers for a "double" column, and gaps in a "long" one. The model checks types.
    inputs = Schema([ColSpec(AnyType(), name) for name in columns])
    with (
        on_disk({f"{DATA_FOLDER}/{name}": content for name, content in data.items()}) as scratch,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        folder = Path(scratch, "model")
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="fairsift.tracking.models",
            data_path=str(Path(scratch, DATA_FOLDER)),
            signature=ModelSignature(inputs, Schema([ColSpec(label_type)])),
            pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
            metadata=metadata,
        )
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

"""MLflow's way into a saved model. Every saved model names this module, so it must stay."""

from importlib import import_module
from typing import Any


def _load_pyfunc(data_path: str) -> Any:
    # By name, since saving/ is built on tracking/.
    return import_module("fairsift.saving.serving").ServedModel(data_path)

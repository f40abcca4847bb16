"""The groups of keys that several commands share. What the library has a dataclass for, they take from it."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, fields
from typing import Any

from fairsift.commands.schema import NOT_A_KEY, Values
from fairsift.common.seeds import as_seed
from fairsift.common.text import cause_of
from fairsift.dask_workers import on_dask
from fairsift.data.dataset import Dataset
from fairsift.detection import AuditSettings, Gate
from fairsift.errors import InputError, suggestion
from fairsift.files import FileSpec, load_file


@dataclass(frozen=True)
class TrackingOptions:
    enabled: bool = True
    experiment: str | None = None  # MLFLOW_EXPERIMENT_NAME, or else "fairsift"
    register: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    log_model: bool | str = "auto"  # auto leaves out a model that holds training rows

    def __post_init__(self) -> None:
        if self.log_model not in (True, False, "auto"):
            raise InputError(f"tracking.log_model is {self.log_model!r}. Give auto, true or false.")
        if self.register and not (self.enabled and self.log_model):
            raise InputError("tracking.register needs tracking.enabled and tracking.log_model. Leave both on.")


@dataclass(frozen=True)
class EngineOptions:
    name: str = "local"
    n_jobs: int | None = None
    address: str | None = None

    def __post_init__(self) -> None:
        if self.name not in ("local", "dask"):
            raise InputError(f"engine.name is {self.name!r}. Give engine=local or engine=dask.")
        if self.address and self.name != "dask":
            raise InputError("engine.address is set, but the engine is local. Add engine=dask.")

    def workers(self) -> AbstractContextManager[object]:
        return on_dask(self.address, self.n_jobs) if self.name == "dask" else nullcontext()


@dataclass(frozen=True)
class AuditOptions(AuditSettings):
    metrics: Any = field(default=AuditSettings.metrics, metadata=NOT_A_KEY)  # these two are keys at the top
    seed: int = field(default=AuditSettings.seed, metadata=NOT_A_KEY)
    scan: bool = True
    gate_rule: str = Gate.rule
    gate_on: str = Gate.on
    baseline: str | None = None  # a model's URI


@dataclass(frozen=True, kw_only=True)
class DatasetOptions(FileSpec):
    builtin: str | None = None
    keep_sensitive: bool | None = None  # type: ignore[assignment]  # None leaves a built-in set's features as they are

    def __post_init__(self) -> None:
        if self.path is not None and self.builtin not in (None, "demo"):
            raise InputError(f"Both dataset={self.builtin} and dataset.path are given. Give one of them.")

    @property
    def is_file(self) -> bool:
        return self.path is not None or self.builtin is None

    def load(self) -> Dataset:
        if self.is_file:
            return load_file(self)
        from fairsift.datasets.builtin import load_builtin

        given = [entry.name for entry in fields(self) if getattr(self, entry.name) != entry.default]
        return load_builtin(str(self.builtin), self, given)


@dataclass(frozen=True, kw_only=True)
class JobConfig:
    """Of a command that publishes a report."""

    output_dir: str | None = None
    tracking: TrackingOptions = TrackingOptions()


@dataclass(frozen=True, kw_only=True)
class DataConfig(JobConfig):
    """Of a command that works on a data set."""

    dataset: DatasetOptions
    seed: int = AuditSettings.seed
    metrics: str | Sequence[str] | None = None
    engine: EngineOptions = EngineOptions()

    def __post_init__(self) -> None:
        as_seed(self.seed)


FOR_PREDICTIONS = ("dataset.threshold", "dataset.top", "dataset.lower_is_favorable")


def build_estimator(values: Values) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    from fairsift.models import check_classifier

    try:
        estimator = instantiate(dict(values), _convert_="all")
    except InstantiationException as error:
        cause = cause_of(error.__cause__ or error)
        raise InputError(f"The model could not be built ({cause}). Check model._target_ and its settings.") from error
    check_classifier(estimator)
    # XGBoost accepts any keyword, and would then train without the setting that the user meant.
    for key in getattr(estimator, "kwargs", None) or ():
        raise InputError(f"There is no setting model.{key}. {suggestion(key, type(estimator)().get_params())}")
    return estimator


def fingerprint(*settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()[:12]


def as_overrides(values: Values) -> str:
    """Settings as words to paste into a shell. Those that are None are left out."""
    texts = {key: f"[{','.join(map(str, v))}]" if isinstance(v, list | tuple) else v for key, v in values.items()}
    return shlex.join(f"{key}={text}" for key, text in texts.items() if text is not None)

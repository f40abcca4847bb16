"""From the composed config, which is plain values, to checked settings and objects."""

import hashlib
import json
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from fairsift.common.seeds import as_seed
from fairsift.data.dataset import Dataset
from fairsift.detection import AuditSettings
from fairsift.detection.gate import GATED, parse_bounds
from fairsift.errors import InputError, suggestion
from fairsift.files import FileSpec

Config = Mapping[str, Any]
T = TypeVar("T")


def check_keys(values: Any, known: Collection[str], group: str) -> None:
    if not isinstance(values, Mapping):
        raise InputError(f"{group} is {values!r}, but it is a group of settings. Write {group}.<key>=<value>.")
    for key in values:
        if key not in known:
            raise InputError(f"There is no setting {group}.{key}. {suggestion(key, known)}")


def section(kind: type[T], values: Config, group: str) -> T:
    """A dataclass from a group of the config, with a misspelt key or a wrong kind of value refused."""
    declared: dict[str, Any] = {entry.name: entry.type for entry in fields(kind)}  # type: ignore[arg-type]
    check_keys(values, declared, group)
    for key, value in values.items():
        if declared[key] in (bool, int, bool | None, int | None) and not isinstance(value, declared[key]):
            wanted = "true or false" if declared[key] in (bool, bool | None) else "a whole number"
            raise InputError(f"{group}.{key} is {value!r}. Give {wanted}.")
        if declared[key] == Mapping[str, Any]:
            check_keys(value, value, f"{group}.{key}")
    return kind(**values)


def fingerprint(*settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()[:12]


def as_overrides(values: Config) -> str:
    """Settings as words to paste into a shell. Those that are None are left out."""
    texts = {key: f"[{','.join(map(str, v))}]" if isinstance(v, list | tuple) else v for key, v in values.items()}
    return shlex.join(f"{key}={text}" for key, text in texts.items() if text is not None)


def seed_of(config: Config) -> int:
    if config["seed"] is None:
        raise InputError("seed is null, so the run could not be repeated. Give a whole number.")
    return as_seed(config["seed"])


@dataclass(frozen=True)
class TrackingOptions:
    enabled: bool = True
    experiment: str = "fairsift"
    tags: Mapping[str, Any] = field(default_factory=dict)
    log_model: bool | str = "auto"

    def __post_init__(self) -> None:
        if self.log_model not in (True, False, "auto"):
            raise InputError(f"tracking.log_model is {self.log_model!r}. Give auto, true or false.")


@dataclass(frozen=True)
class EngineOptions:
    name: str = "local"
    n_jobs: int | None = None
    address: str | None = None

    def __post_init__(self) -> None:
        if self.address and self.name != "dask":
            raise InputError("engine.address is set, but the engine is local. Add engine=dask.")


@dataclass(frozen=True)
class AuditOptions:
    intersections: bool = True
    confidence: float = 0.95
    n_resamples: int = 1000
    tolerance: Mapping[str, Any] | None = None
    scan: bool = True
    gate_on: str = "plain"

    def __post_init__(self) -> None:
        if self.gate_on not in ("plain", "mitigated"):
            raise InputError(f"audit.gate_on is {self.gate_on!r}. Give plain or mitigated.")

    def settings(self, metrics: Any, seed: int) -> AuditSettings:
        return AuditSettings(metrics, self.intersections, self.confidence, self.n_resamples, self.tolerance, seed)


def gate_of(config: Config) -> dict[str, tuple[float, float]]:
    return parse_bounds(config["gate"], "gate", GATED)


def file_spec(values: Config) -> FileSpec:
    return section(FileSpec, {key: value for key, value in values.items() if key != "builtin"}, "dataset")


def load_dataset(values: Config) -> Dataset:
    spec, builtin = file_spec(values), values.get("builtin")
    if spec.path is not None and builtin not in (None, "demo"):
        raise InputError(f"Both dataset={builtin} and dataset.path are given. Give one of them.")
    if spec.path is not None or builtin is None:
        from fairsift.files import load_file

        return load_file(spec)
    from fairsift.datasets.builtin import load_builtin

    return load_builtin(builtin, spec, given=[key for key, value in values.items() if value is not None])


def build_estimator(values: Config) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    from fairsift.models import check_classifier

    try:
        estimator = instantiate(dict(values), _convert_="all")
    except InstantiationException as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise InputError(f"The model could not be built: {cause} Check model._target_ and its settings.") from error
    check_classifier(estimator)
    # XGBoost accepts any keyword, and would then train without the setting that the user meant.
    for key in getattr(estimator, "kwargs", None) or ():
        raise InputError(f"There is no setting model.{key}. {suggestion(key, type(estimator)().get_params())}")
    return estimator


def model_name(config: Config) -> str:
    """The name of the chosen config, or of the class if the user replaced the default's."""
    name, target = config["choices"]["model"], str(config["model"].get("_target_"))
    return target.rpartition(".")[2] if name == "xgboost" and not target.startswith("xgboost") else name

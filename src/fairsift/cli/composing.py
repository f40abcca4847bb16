"""Hydra, set up for one command on the user's configs and the shipped ones."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

import fairsift
from fairsift.cli.overrides import decode_keys
from fairsift.commands.schema import defaults_of, keys_of
from fairsift.errors import InputError, suggestion

CONFIG = "fairsift_command"
GROUPS = ("dataset", "model", "method", "mitigation", "explain", "engine", "tune")


def start_hydra(config: type, config_dir: str | None) -> None:
    """The defaults, the methods and the mitigators come from the library, so that each is written once."""
    package, users = Path(fairsift.__file__).parent, Path(config_dir or "conf").expanduser().absolute()
    shipped = package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"  # or in a checkout
    if config_dir is not None and not users.is_dir():
        raise InputError(f"--config-dir is {config_dir!r}, which is no folder. Check the path.")
    store = ConfigStore.instance().store
    store(CONFIG, {"defaults": ["_self_", "fairsift"], "hydra": {"searchpath": [str(shipped)]}, **defaults_of(config)})
    if "method" in keys_of(config):
        from fairsift.mitigation import MITIGATORS
        from fairsift.selection import METHODS

        for name, method in METHODS.items():
            store(name, asdict(method), group="method")
        for name in MITIGATORS:
            store(name, {"name": name}, group="mitigation")
    GlobalHydra.instance().clear()
    initialize_config_dir(str(users if users.is_dir() else shipped), "fairsift", version_base="1.3")


def compose(overrides: Sequence[str]) -> DictConfig:
    """A key with several values is left out."""
    with plain_errors():
        return GlobalHydra.instance().config_loader().load_configuration(CONFIG, list(overrides), RunMode.MULTIRUN)


def values_of(composed: DictConfig, config: type, *, resolve: bool = True) -> dict[str, Any]:
    """As plain values, without the groups that are for other commands."""
    keys = [str(key) for key in composed if key in keys_of(config) or key not in ("hydra", *GROUPS)]
    with plain_errors():
        kept = OmegaConf.masked_copy(composed, keys)
        return decode_keys(OmegaConf.to_container(kept, resolve=resolve, throw_on_missing=resolve))


def group_option(group: str, name: str) -> dict[str, Any]:
    """One config of a group, such as a model, by name."""
    with plain_errors():
        return decode_keys(OmegaConf.to_container(compose([f"{group}={name}"])[group], resolve=True))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Hydra's errors, which are long and speak of its own workings, as one line."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        hint = suggestion(name, error.options or [])
        raise InputError(f"There is no {group or 'config'} {name!r}. {hint}") from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        override = getattr(error, "override", None)
        where = f"The setting {override.lstrip('+')!r}" if override else "The configuration"
        raise InputError(f"{where} could not be read: {' '.join(str(error).split())[:400]}") from error

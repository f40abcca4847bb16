"""Hydra, set up on the user's configs and the shipped ones."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

# `@hydra.main` would exit the process on an error, and gives back no job's result.
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

import fairsift
from fairsift.cli.overrides import decode_keys
from fairsift.errors import InputError, suggestion

CONFIG = "fairsift"  # not "config", which the conf folder of a user's own Hydra project would hide


def shipped_configs() -> Path:
    """Inside the package once installed, and at the top of the project in a checkout."""
    package = Path(fairsift.__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"


def start_hydra(command: str, config_dir: str | None) -> Hydra:
    own = Path(config_dir or "conf").absolute()
    if config_dir is not None and not own.is_dir():
        raise InputError(f"--config-dir is {config_dir!r}, which is no folder. Check the path.")
    GlobalHydra.instance().clear()
    setbase("1.3")
    from fairsift.selection import METHODS

    for name, method in METHODS.items():
        ConfigStore.instance().store(name, asdict(method), group="method")
    search_path = create_config_search_path(f"file://{shipped_configs()}")
    if own.is_dir():
        # First, so that the user's file wins over a shipped one of the same name.
        search_path.prepend("user", f"file://{own}")
    return Hydra.create_main_hydra2(command, search_path)


def compose(overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
    hydra = GlobalHydra.instance().hydra
    assert hydra is not None
    with plain_errors():
        return hydra.config_loader.load_configuration(CONFIG, list(overrides), mode, validate_sweep_overrides=True)


def resolved(config: DictConfig, hydra_node: Any) -> dict[str, Any]:
    """The job's config as plain values, with `choices` saying which file of each group was chosen."""
    with plain_errors():
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        values: Any = decode_keys(OmegaConf.to_container(job, resolve=True, throw_on_missing=True))
    choices = {group: name for group, name in hydra_node.runtime.choices.items() if not group.startswith("hydra")}
    return {**values, "choices": choices}


def group_option(group: str, name: str) -> dict[str, Any]:
    """One file of a config group, such as a model, by name."""
    with plain_errors():
        option: Any = decode_keys(OmegaConf.to_container(compose([f"{group}={name}"])[group], resolve=True))
    return option


@contextmanager
def plain_errors() -> Iterator[None]:
    """Hydra's errors, which are long and speak of its own workings, as one line."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        raise InputError(
            f"There is no {group or 'config'} {name!r}. {suggestion(name, error.options or [])}"
        ) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        text = " ".join(str(error).split("See https")[0].split())
        if unknown := re.match(r"Could not override '(.*?)'", text):
            known = [key for key in compose([]) if key != "hydra"]
            raise InputError(f"There is no setting {unknown[1]!r}. {suggestion(unknown[1], known)}") from error
        if several := re.match(r"Ambiguous value for argument '\+*(.*?)' 1", text):
            raise InputError(f"{several[1]!r} has several values. Add -m to run each, or put a list in [ ].") from error
        override = getattr(error, "override", None)
        where = f"The setting {override.lstrip('+')!r}" if override else "The configuration"
        raise InputError(f"{where} could not be read: {text[:400]}") from error

"""What both searches of `fairsift tune` share: the keys, and which stored work still counts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairsift.commands.job import versions
from fairsift.commands.settings import DataConfig
from fairsift.running.settings import RunSettings
from fairsift.selection import Method

_FOR_ONE_CLASS = re.compile("class_weight|pos_weight|pos_label|monoton|threshold|prior")


@dataclass(frozen=True, kw_only=True)
class Config(DataConfig):
    tune: Mapping[str, Any]  # each search checks its own keys
    model: Mapping[str, Any]
    method: Method | None
    mitigation: Mapping[str, Any]
    test_size: float = RunSettings.test_size


def trained_with(model: Mapping[str, Any]) -> dict[str, str]:
    """The libraries' versions, with the oldest fairsift that trained this model as we do.

    Release 0.1.0 gave a model the favourable label as 1, which could put a setting on the other class.
    """
    return versions() | {"fairsift": "0.2.0" if _FOR_ONE_CLASS.search(str(model)) else "0.1.0"}

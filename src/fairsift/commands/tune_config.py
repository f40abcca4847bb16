"""The keys of `fairsift tune`, which both searches read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairsift.commands.settings import DataConfig
from fairsift.running.settings import RunSettings
from fairsift.selection import Method


@dataclass(frozen=True, kw_only=True)
class Config(DataConfig):
    tune: Mapping[str, Any]  # each search checks its own keys
    model: Mapping[str, Any]
    method: Method | None
    mitigation: Mapping[str, Any]
    test_size: float = RunSettings.test_size

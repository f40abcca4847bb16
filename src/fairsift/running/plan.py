"""What the `mitigation` settings ask for."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairsift.data.dataset import Dataset
from fairsift.errors import InputError, check_keys, suggestion
from fairsift.files.header import find_column
from fairsift.files.spec import as_list
from fairsift.metrics import METRICS
from fairsift.metrics.bounds import Bounds, parse_bounds
from fairsift.mitigation import MITIGATORS, FairRefit

SEARCH, ALL = "search", "all"
Config = Mapping[str, Any]
_SHARED_KEYS = ("name", "constraints", "attributes")
_ALLOW = "allow_sensitive"
_SET_BY_THE_RUN = {"estimator", "constraints", "prefit", "cv", "pos_label", "reference", "random_state", "n_jobs"}


@dataclass(frozen=True)
class Plan:
    name: str
    methods: dict[str, Config]  # each method's own settings. Empty for the search
    constraints: Bounds  # empty for the default
    attributes: list[str]  # empty for the default
    allow_sensitive: bool  # whether the model that is saved may read a sensitive column

    @classmethod
    def of(cls, values: Config) -> "Plan | None":
        name = values.get("name")
        if name == "none":
            return None
        if name not in (*MITIGATORS, SEARCH, ALL):
            raise InputError(f"mitigation.name is {name!r}. {suggestion(name, [SEARCH, ALL, *MITIGATORS])}")
        shared = [*_SHARED_KEYS, *([_ALLOW] if name in (ALL, FairRefit.name) else [])]
        methods: dict[str, Config] = {}
        if name == SEARCH:
            _refuse_others(values)
        elif name == ALL:
            check_keys(values, [*shared, *MITIGATORS], "mitigation")
            methods = {method: values.get(method, {}) for method in MITIGATORS}
        else:
            methods = {name: {key: value for key, value in values.items() if key not in shared}}
        for method, settings in methods.items():
            known = [key for key in inspect.signature(MITIGATORS[method]).parameters if key not in _SET_BY_THE_RUN]
            check_keys(settings, known, f"mitigation.{method}" if name == ALL else "mitigation")
        # A user who names another method gets it as it is, with every feature.
        if not isinstance(allowed := values.get(_ALLOW, name not in (SEARCH, ALL, FairRefit.name)), bool):
            raise InputError(f"mitigation.{_ALLOW} is {allowed!r}. Give true or false.")
        constraints = parse_bounds(values.get("constraints"), "mitigation.constraints", METRICS)
        return cls(name, methods, constraints, as_list(values.get("attributes")), allowed)

    @property
    def is_named(self) -> bool:
        """The user asked for one method, and so gets its model whatever it does."""
        return self.name in MITIGATORS

    def narrowed(self, rows: Dataset) -> Dataset:
        """The rows with only the attributes to mitigate against."""
        names = [attribute.name for attribute in rows.attributes]
        wanted = [find_column(name, names, "mitigation.attributes") for name in self.attributes] or names
        kept = [names.index(name) for name in wanted]
        return replace(
            rows, rules=tuple(rows.rules[at] for at in kept), attributes=tuple(rows.attributes[at] for at in kept)
        )


def _refuse_others(values: Config) -> None:
    for key in values:
        if key == _ALLOW:
            raise InputError(f"The search never uses the group. For mitigation.{_ALLOW}, add mitigation=all.")
        owners = [name for name, kind in MITIGATORS.items() if key in inspect.signature(kind).parameters]
        if owners and key not in (*_SHARED_KEYS, *_SET_BY_THE_RUN):
            raise InputError(f"mitigation.{key} is no setting of the search. Add a method: mitigation={owners[0]}.")
    check_keys(values, _SHARED_KEYS, "mitigation")

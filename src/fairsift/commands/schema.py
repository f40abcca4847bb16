"""A dataclass as the schema of a config: its fields are the keys, and their annotations say what each takes."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from fairsift.errors import InputError, suggestion

T = TypeVar("T")
Values = Mapping[str, Any]
NOT_A_KEY = {"is_key": False}  # the metadata of a field that users do not set
_PLAIN_TYPES = {bool: "true or false", int: "a whole number", float: "a number"}


def keys_of(kind: Any) -> dict[str, Field[Any]]:
    return {entry.name: entry for entry in fields(kind) if entry.metadata != NOT_A_KEY}


def options_of(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or else the one type."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def group_of(annotation: Any) -> Any:
    return next(filter(is_dataclass, options_of(annotation)), None) if str not in options_of(annotation) else None


def defaults_of(kind: Any) -> dict[str, Any]:
    """A field without a default is left to its config group."""
    defaults = {}
    for key, entry in keys_of(kind).items():
        if entry.default is not MISSING:
            defaults[key] = defaults_of(entry.default) if is_dataclass(entry.default) else entry.default
        elif entry.default_factory is dict:
            defaults[key] = {}
    return defaults


def checked(kind: type[T], values: Values, prefix: str = "") -> T:
    """The dataclass, with a misspelt key or a wrong kind of value refused. `name: none` switches a group off."""
    keys, arguments = keys_of(kind), dict(values)
    for key, value in values.items():
        if key not in keys:
            raise InputError(f"There is no setting {prefix}{key} for this command. {suggestion(key, keys)}")
        name, options, group = prefix + key, options_of(keys[key].type), group_of(keys[key].type)
        if value is None and (NoneType in options or Any in options):
            continue
        if (group or (get_origin(options[0]) is Mapping and len(options) == 1)) and not isinstance(value, Mapping):
            raise InputError(f"{name} is {value!r}, but it is a group of settings. Write {name}.<key>=<value>.")
        if group:
            is_off = NoneType in options and value.get("name") == "none"
            arguments[key] = None if is_off else checked(group, value, f"{name}.")
        elif value is None or (set(options) <= {*_PLAIN_TYPES, NoneType} and not _fits(value, options)):
            raise InputError(f"{name} is {value!r}. Give {_PLAIN_TYPES.get(options[0], 'a value')}.")
    return kind(**arguments)


def _fits(value: object, options: tuple[Any, ...]) -> bool:
    return type(value) in options or (type(value) is int and float in options)


def flattened(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value

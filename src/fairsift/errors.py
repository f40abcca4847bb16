"""The error for bad input, the phrases that its messages share, and the exit statuses."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

# Exit statuses.
FAILED, BAD_INPUT, GATE_FAILED, INTERRUPTED = 1, 2, 3, 130


class InputError(ValueError):
    """Input that the user can put right. The message names the argument, the value found and the fix."""


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known names, or all of them when none is near."""
    by_folded = {str(name).casefold(): str(name) for name in known}
    near = get_close_matches(str(wanted).casefold(), by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?"
    return f"Choose from {listing(by_folded.values(), most=20)}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the package {module.partition('.')[0]!r}. "
            f'Install it from the fairsift folder with: pip install ".[{extra}]"'
        ) from error


def check_keys(values: object, known: Collection[str], group: str) -> None:
    """Refuse a misspelt key in a group of settings."""
    if not isinstance(values, Mapping):
        raise InputError(f"{group} is {values!r}, but it is a group of settings. Write {group}.<key>=<value>.")
    for key in values:
        if key not in known:
            raise InputError(f"There is no setting {group}.{key}. {suggestion(key, known)}")

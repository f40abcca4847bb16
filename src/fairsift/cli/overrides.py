"""From what users type to what Hydra's grammar accepts.

Labels, column names and paths are text, whatever they look like, and need only the shell's quoting. A key takes text if
its annotation has `str` or `Label`, and no number or bool.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from hydra.core.override_parser.types import Quote, QuotedString

from fairsift.commands.schema import group_of, keys_of, options_of
from fairsift.common.text import Label, key_of, split_items, unquoted, without_passwords
from fairsift.errors import InputError

_ENCODED = "hex_"  # Hydra's keys cannot hold most characters, so a key that is the user's text is encoded
_ENCODED_KEY = _ENCODED + "((?:[0-9a-f]{2})+)"
_PAIR = re.compile(r"""('[^']*'|"[^"]*"|[^:]*?)\s*:\s*(.*)""")
_TEXT_IN_FREE_GROUPS = {"mitigation.attributes": str | Sequence[str], "tune.storage": str}


def to_hydra(word: str, config: type, *, multirun: bool) -> str:
    """For a key of the command's config. `++` lets any key through, and the config's own check answers a wrong one."""
    value = word.partition("=")[2]
    key, annotation = _find(key_of(word), config, value.startswith("{"))
    annotation = _TEXT_IN_FREE_GROUPS.get(key, annotation)
    # In a multirun a comma separates values, unless a space follows it or the whole names a file.
    is_one = not multirun or key == "output_dir" or ", " in value or value == "," or Path(value[:250]).exists()
    written = ",".join(_value(one, annotation) for one in ([value] if is_one else split_items(value)))
    # A key at the top is in every config. Without `++`, it takes the place of an experiment's own sweep over it.
    return f"++{key}={written}" if "." in key or value.startswith("{") else f"{key}={written}"


def quoted(text: str) -> str:
    if without_passwords(text) != text:
        # Hydra and its launchers save their arguments to files. The environment reaches the jobs without that.
        variable = f"FAIRSIFT_SECRET_{len(os.environ)}"
        os.environ[variable] = text
        return f"'${{oc.env:{variable}}}'"
    # OmegaConf would read ${...} as an interpolation, even in quotes.
    escaped = re.sub(r"(\\*)\$\{", lambda start: f"{start[1] * 2}\\${{", text)
    return QuotedString(escaped, Quote.single).with_quotes()


def as_typed(override: str) -> str:
    """An override of a sweep's job, as the user would give it to one run."""
    return without_passwords(re.sub(rf"(?<=[.,{{]){_ENCODED_KEY}(?=[.:=])", _decoded, override.removeprefix("++")))


def decode_keys(config: Any) -> Any:
    if not isinstance(config, dict):
        return config
    names = {key: _decoded(match) for key in config if (match := re.fullmatch(_ENCODED_KEY, str(key)))}
    return {names.get(key, key): decode_keys(value) for key, value in config.items()}


def _find(key: str, annotation: Any, gets_mapping: bool) -> tuple[str, Any]:
    """A dotted key as Hydra can take it, and its annotation."""
    head, dot, rest = key.partition(".")
    if (group := group_of(annotation)) and head in keys_of(group):
        inner = keys_of(group)[head].type
    elif (inner := _entry_type(annotation)) is Any:
        return key, Any
    elif gets_mapping or _entry_type(inner) is Any:  # all that is left is one name, dots and all
        return _encoded(key), inner
    else:
        head = _encoded(head)
    rest, inner = _find(rest, inner, gets_mapping) if dot else ("", inner)
    return head + dot + rest, inner


def _value(text: str, annotation: Any) -> str:
    options = set(options_of(annotation)) - {NoneType}
    if (entry := _entry_type(annotation)) is not Any and text.startswith("{") and text.endswith("}"):
        if not all(pairs := [_PAIR.fullmatch(item) for item in split_items(text[1:-1]) if item]):
            raise InputError(f"{text!r} could not be read. Write {{name:value,name:value}}.")
        return "{" + ",".join(f"{_encoded(unquoted(pair[1]))}:{_value(pair[2], entry)}" for pair in pairs if pair) + "}"
    item_types = {get_args(kind)[0] for kind in options if get_origin(kind) in (list, Sequence)}
    if not (options | item_types) & {str, Label} or options & {bool, int, float}:
        return text if without_passwords(text) == text else quoted(unquoted(text))
    if text == "" or (text == "null" and Label not in options):
        return "null"
    if item_types and text.startswith("[") and text.endswith("]"):
        items = split_items(text[1:-1]) if text[1:-1].strip() else []
        return f"[{','.join(quoted(unquoted(item)) if item else 'null' for item in items)}]"
    return quoted(unquoted(text))


def _entry_type(annotation: Any) -> Any:
    """The type of a mapping's values. Any, if that is not known."""
    return next((get_args(kind)[1] for kind in options_of(annotation) if get_origin(kind) in (Mapping, dict)), Any)


def _encoded(key: str) -> str:
    is_plain = re.fullmatch(rf"(?!{_ENCODED}|(?i:true|false|null|inf|nan)$)[A-Za-z_]\w*", key, re.ASCII)
    return key if is_plain else _ENCODED + key.encode().hex()


def _decoded(key: re.Match[str]) -> str:
    return bytes.fromhex(key[1]).decode()

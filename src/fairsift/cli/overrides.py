"""From what users type to what Hydra's grammar accepts.

Labels, column names and paths are text, whatever they look like, and need only the shell's quoting.
"""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from fairsift.errors import InputError

_LABELS = {"dataset.favorable", "dataset.unfavorable", "dataset.reference"}  # even `null` is a label here
_LISTS = {
    *(f"dataset.{key}" for key in ("unfavorable", "sensitive", "reference", "drop", "categorical")),
    *(f"compare.{key}" for key in ("experiment", "dataset", "model", "method")),
    "mitigation.attributes",
}
_TEXTS = {
    *_LABELS,
    *_LISTS,
    *(f"dataset.{key}" for key in ("path", "name", "target", "weight", "prediction", "score", "sheet", "decimal")),
    *("output_dir", "model_uri", "input", "output", "tracking.experiment", "tune.storage", "engine.address"),
}
_ENCODED = "hex_"  # Hydra's keys cannot hold most characters, so a key that is the user's text is encoded
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|(?:\[[^\]]*\]|\([^)]*\)|[^,])*?)\s*(?:,|$)""")
_FREE_KEYS = ("dataset.bins.", "tracking.tags.", "compare.tags.")


def to_hydra(override: str, *, multirun: bool) -> list[str]:
    name, equals, value = override.partition("=")
    key = name.lstrip("+")
    if name.startswith("~") or key.startswith("hydra"):
        return [override]
    if not equals:
        raise InputError(f"{override!r} has no value. Write key=value, in quotes if it holds spaces.")
    if key == "dataset.bins" and value.startswith("{"):
        pairs = re.findall(r"""[{,]\s*(.+?)\s*:\s*(\[.*?\]|[^,}]*)""", value)
        return [
            part for column, edges in pairs for part in to_hydra(f"{key}.{_bare(column)}={edges}", multirun=multirun)
        ]
    if key in _TEXTS or ".tags." in key:
        value = ",".join(_text_value(key, one) for one in (_sweep(value) if multirun else [value]))
    for prefix in _FREE_KEYS:
        if key.startswith(prefix) and not re.fullmatch(r"[A-Za-z_]\w*", rest := key.removeprefix(prefix), re.ASCII):
            key = f"{prefix}{_ENCODED}{rest.encode().hex()}"
    if key == "experiment":
        return [f"+experiment={value}"]
    # `++` lets any key through; the settings' own checks then answer a misspelt one better than Hydra does.
    return [f"++{key}={value}" if "." in key or key == "gate" else f"{name}={value}"]


def decode_keys(config: object) -> object:
    if not isinstance(config, dict):
        return config
    return {
        bytes.fromhex(key[len(_ENCODED) :]).decode()
        if re.fullmatch(f"{_ENCODED}([0-9a-f]{{2}})+", str(key))
        else key: decode_keys(value)
        for key, value in config.items()
    }


def quoted(text: str) -> str:
    # OmegaConf would read ${...} as an interpolation, even in quotes.
    escaped = re.sub(r"(\\*)\$\{", lambda found: f"{found[1] * 2}\\${{", text)
    return QuotedString(escaped, Quote.single).with_quotes()


def _sweep(value: str) -> list[str]:
    """In a multirun a comma separates values, unless a space follows it or the whole names a file."""
    if ", " in value or value == "," or Path(value[:250]).exists():
        return [value]
    return _items(value)


def _text_value(key: str, value: str) -> str:
    if value == "" or (value == "null" and key not in _LABELS):
        return "null"
    if (key in _LISTS or key.startswith("compare.tags.")) and value.startswith("[") and value.endswith("]"):
        items = _items(value[1:-1]) if value[1:-1].strip() else []
        return f"[{','.join(quoted(_bare(item)) if item else 'null' for item in items)}]"
    return quoted(_bare(value))


def _items(text: str) -> list[str]:
    items = _ITEM.findall(text)
    return items if text.rstrip().endswith(",") or len(items) == 1 else items[:-1]


def _bare(text: str) -> str:
    """Without the quotes that someone used to Hydra would add."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text

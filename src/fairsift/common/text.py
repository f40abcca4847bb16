"""Text that users type: annotations that tell the command line how to read it, lists in it, and passwords."""

import re
from typing import NewType

Label = NewType("Label", str)  # a value in the user's data, so even `null` is taken as typed

_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_ITEM = re.compile(rf"\s*({_QUOTED}?(?::\s*{_QUOTED}|\[[^\]]*\]|\([^)]*\)|\{{[^}}]*\}}|[^,])*?)\s*(?:,|$)")
_LOGIN = r"(?<=://)(?:[^/\s]*|[^/\s:]*:\S*)(?=@)"
_QUERY_SECRET = r"([?&;][\w.-]*(?:pass|pwd|secret|token|key|sig|credential|odbc_connect)[\w.-]*=)[^&\s]+"


def split_items(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets. Items keep their quotes."""
    items = _ITEM.findall(text)
    return items if text.rstrip().endswith(",") or len(items) == 1 else items[:-1]


def key_of(word: str) -> str:
    """Of a typed `key=value`, without Hydra's marks for adding and deleting."""
    return word.lstrip("+~").partition("=")[0]


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def without_passwords(text: str) -> str:
    """Hide each URL's login, and the secrets among its query parameters."""
    return re.sub(_QUERY_SECRET, r"\1***", re.sub(_LOGIN, "***", text), flags=re.IGNORECASE)


def cause_of(error: BaseException) -> str:
    """Another library's error in one line. Passwords go first, since half a URL would not be recognised."""
    return f"{type(error).__name__}: " + without_passwords(str(error)).strip().partition("\n")[0][:300]

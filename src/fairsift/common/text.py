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


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def without_passwords(text: str) -> str:
    """Hide each URL's login, and the secrets among its query parameters."""
    return re.sub(_QUERY_SECRET, r"\1***", re.sub(_LOGIN, "***", text), flags=re.IGNORECASE)

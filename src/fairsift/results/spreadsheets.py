"""Tables as CSV that is safe to open in a spreadsheet."""

import pandas as pd

_FORMULA = r"[\t\r]|\s*[=+\-@]"
_NUMBER = r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?%?|-"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.set_axis(_as_text(pd.Series(table.columns, dtype="str")), axis=1)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _as_text(table.iloc[:, position].astype("str")))
    return safe.to_csv(index=False).encode()


def _as_text(cells: pd.Series) -> pd.Series:
    is_suspect = cells.str.match(_FORMULA)
    return cells.mask(is_suspect & ~cells.str.fullmatch(_NUMBER), "'" + cells) if is_suspect.any() else cells

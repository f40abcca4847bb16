"""Finding the header: it is the row that holds the columns that the user named."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from fairsift.common.limits import MAX_COLUMNS
from fairsift.data.values import spelling, value_key
from fairsift.errors import InputError, suggestion

HEADER_SEARCH_ROWS = 100
Fit = tuple[int, int]


def find_header(rows: Sequence[Sequence[object]], wanted: Iterable[str]) -> tuple[Fit, int]:
    """How well the best row fits, and its position. Fits compare, to choose a separator or a sheet."""
    keys = {value_key(name) for name in wanted}
    best: tuple[Fit, int] = ((-1, 0), 0)
    for position, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        cells = [key for cell in row[:MAX_COLUMNS] if (key := value_key(cell))]
        exact = keys.intersection(cells)
        if exact == keys:
            return (2 * len(keys), len(cells)), position
        # Near misses count too, so that a misspelt name is answered from the real header.
        near = sum(bool(get_close_matches(key, cells[:200], n=1, cutoff=0.75)) for key in sorted(keys - exact)[:12])
        if (fit := (2 * len(exact) + near, len(cells))) > best[0]:
            best = (fit, position)
    return best


def column_names(header: Sequence[object]) -> tuple[list[str], dict[str, str]]:
    """Distinct names, and for each name that had to be numbered, the earlier column that it repeats."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"The table has {len(header):,} columns; the limit is {MAX_COLUMNS:,}. Save fewer.")
    names: dict[str, None] = {}
    twins = {}
    for position, cell in enumerate(header, start=1):
        name = first = spelling(cell) or f"(column {position})"
        while name in names:
            name = f"{name} (column {position})"
            twins[name] = first
        names[name] = None
    return list(names), twins


def find_column(name: object, columns: Sequence[str], argument: str) -> str:
    if spelling(name) in columns:
        return spelling(name)
    matches = [column for column in columns if value_key(column) == value_key(name)]
    if len(matches) != 1:
        is_list = all(value_key(part) in map(value_key, columns) for part in str(name).split(","))
        hint = f"For several, write [{name}]." if is_list and not matches else suggestion(name, columns)
        raise InputError(f"{argument} is {str(name)!r}, but there is no such column. {hint}")
    return matches[0]

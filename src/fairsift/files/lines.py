"""Telling a table's rows from the other lines that people put among them: notes, totals and repeated headers."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from fairsift.data.values import value_key
from fairsift.errors import InputError

EMPTY, NOTE, TOTALS, HEADER = "an empty row", "a line of text", "a line of totals", "a repeated header"
_TOTAL = re.compile(
    r"\W*((grand |sub-?)?totals?\b.*|.* total|sum|summe|gesamt\w*|total[ei]|totaal|average|mean)\W*", re.IGNORECASE
)
_REMARK = re.compile(r"\s*([#*]+ |(sources?|notes?|quelle|exported|generated|printed)\b)", re.IGNORECASE)
_NUMBER = re.compile(r"[^a-z]*\d(e[-+]?\d+)?[^a-z]*")
_PADDING = ' \t"\ufeff\x1a\r\n'


class LineJudge:
    """Knows from a sample what each column usually holds. The columns that the user named count most."""

    def __init__(self, header: Sequence[str], sample: Sequence[Sequence[str]], wanted: Sequence[str]) -> None:
        self.header = [cell.strip(_PADDING) for cell in header]
        self.names = {name for name in self.header if _kind(_key(name)) == "text"}  # a row may hold any number
        keys = {value_key(name) for name in wanted}
        self.named = [at for at, cell in enumerate(header) if value_key(cell) in keys] or [0]
        self._sample = [row for row in sample if len(row) > 1]
        self._usual: dict[int, tuple[bool, set[str]]] = {}

    def why_no_row(self, cells: Sequence[str], number: int) -> str | None:
        """Why the line is skipped, or None if it is a row."""
        first = next((at for at, cell in enumerate(cells) if cell.strip(_PADDING)), None)
        if first is None:
            return EMPTY
        if self.is_header(cells):
            if [name for cell in cells if (name := cell.strip(_PADDING))] != list(filter(None, self.header)):
                raise InputError(
                    f"Row {number:,} is a second header, with other columns or another order. "
                    "Give every part of the file the same columns."
                )
            return HEADER
        if _TOTAL.fullmatch(cells[first]) and not self._is_usual(cells[first], first, exactly=True):
            # "Total Fitness Ltd" may be a name, so the line's other cells must be odd too.
            others = [at for at, name in enumerate(self.header) if name] if first in self.named else self.named
            if not all(at < len(cells) and cells[at] and self._is_usual(cells[at], at) for at in others if at != first):
                return TOTALS
        if first > 0 and self.header[0] and any(self._is_stray_number(cells, at) for at in self.named):
            return TOTALS  # with no word to say so
        is_remark = _REMARK.match(cells[first])
        if is_remark and first in self.named and not self._is_usual(cells[first], first):
            return NOTE
        if len(cells) < len(self.header):
            usual, odd = self.fit(cells)
            return NOTE if len(cells) == 1 or usual < max(odd, 1) else None
        is_alone = len(cells) > 1 and not cells[-1] and not any(cells[first + 1 :])
        if is_alone or len(cells) > len(self.header) or is_remark:
            usual, odd = self.fit(cells)
            return NOTE if odd and not usual else None
        return None

    def resembles_row(self, cells: Sequence[str]) -> bool:
        """A cell too many shifts the later ones, so each is looked for from either end."""
        if (extra := len(cells) - len(self.header)) > 0:
            cells = [cell if self._is_usual(cell, at) else cells[at + extra] for at, cell in enumerate(cells[:-extra])]
        usual, odd = self.fit(cells)
        return usual > odd and (usual > 1 or len(cells) >= len(self.header))

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether it holds most of the columns' names, in any order."""
        names = self.names.intersection(cells) or self.names.intersection(map(str.strip, cells[:2]))
        return bool(names) and len(self.names & {cell.strip(_PADDING) for cell in cells}) > len(self.names) / 2

    def _is_stray_number(self, cells: Sequence[str], at: int) -> bool:
        if at >= len(cells) or _kind(_key(cells[at])) != "number" or self._is_usual(cells[at], at):
            return False
        return "number" not in map(_kind, self._usual[at][1]) and self._usual[at][0]

    def fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """How many of the named cells hold a usual value, and how many an odd one."""
        filled = [at for at in self.named if at < len(cells) and cells[at].strip(_PADDING)]
        usual = sum(self._is_usual(cells[at], at) for at in filled)
        return usual, len(filled) - usual

    def _is_usual(self, cell: str, at: int, *, exactly: bool = False) -> bool:
        """Where values repeat, whether it is one of them. Elsewhere, whether it is of their kind."""
        if at not in self._usual:
            values = Counter(_key(row[at]) for row in self._sample if at < len(row))
            repeated = {value for value, size in values.items() if size > 1}
            repeats = len(values) - len(repeated) <= values.total() / 10 + 1
            kinds = Counter(map(_kind, values.elements()))
            common = {kind for kind, size in kinds.items() if size > values.total() / 10}
            self._usual[at] = repeats, repeated if repeats else common
        repeats, usual = self._usual[at]
        return _key(cell) in usual if repeats else not exactly and _kind(_key(cell)) in usual


def as_table(rows: Sequence[Sequence[str]], positions: dict[str, int]) -> pa.Table:
    """Text columns, by name. A short row has empty cells."""
    cells = {name: [row[at] if at < len(row) else "" for row in rows] for name, at in positions.items()}
    return pa.table({name: pa.array(texts, pa.string()).dictionary_encode() for name, texts in cells.items()})


def _key(cell: str) -> str:
    return cell.strip(_PADDING).casefold()


def _kind(key: str) -> str:
    return key and ("number" if _NUMBER.fullmatch(key[:40]) else "text")

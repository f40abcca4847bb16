"""Outcomes or groups that are kept in a second file. A key can identify a person, so no message quotes one."""

from pathlib import Path

import pandas as pd

from fairsift.data.values import value_key
from fairsift.errors import InputError, amount
from fairsift.files.header import find_column
from fairsift.files.opening import open_table
from fairsift.files.rows import blank_rows
from fairsift.files.source import TableSource
from fairsift.files.spec import FileSpec, ReadOptions

UNMATCHED = "\0unmatched"  # no column of a file can have this name


class SecondFile:
    """It gives the named columns that the first file lacks, and nothing else."""

    def __init__(self, first: TableSource, spec: FileSpec) -> None:
        spec.require(key="the column that both files share")
        self._first = first.path
        self._first_key = find_column(spec.key, first.columns, f"For {first.path.name}, dataset.key")
        in_first = set(map(value_key, first.columns))
        named = [name for name in (*spec.needed, *spec.listed("features")) if name != str(spec.key)]
        lacking = [name for name in named if value_key(name) not in in_first]
        options = ReadOptions(encoding=spec.encoding, decimal=spec.decimal)
        self.source = open_table(spec.join, [str(spec.key), *lacking], options)
        self.name = self.source.path.name
        self._key = find_column(spec.key, self.source.columns, f"For {self.name}, dataset.key")
        in_second = {value_key(name): name for name in self.source.columns}
        own_roles = [name for name in (*spec.listed("target"), *spec.listed("sensitive")) if name not in lacking]
        if both := [name for name in own_roles if value_key(name) in in_second]:
            raise InputError(f"Both {first.path.name} and {self.name} have a column {both[0]!r}. Remove or rename one.")
        if not lacking:
            raise InputError(f"Every named column is in {first.path.name}, so dataset.join adds nothing. Leave it out.")
        known = [*first.columns, *(name for key, name in in_second.items() if key not in in_first)]
        self.columns = list(dict.fromkeys(find_column(name, known, "A named column") for name in lacking))

    def joined(self, table: pd.DataFrame, *, one_to_one: bool) -> tuple[pd.DataFrame, list[str]]:
        """Every row of `table`, with this file's columns, and notes on what had no match."""
        needed = [self._key, *self.columns]
        second, skipped = self.source.read(needed, needed)
        second = second[~blank_rows(second)]
        keys, second_keys = _keys(table[self._first_key]), _keys(second[self._key]).dropna()
        self._refuse_repeats(second_keys, self.source.path)
        if one_to_one:
            self._refuse_repeats(keys.dropna(), self._first)
        positions = pd.Index(second_keys).get_indexer(keys)
        if (positions < 0).all():
            raise InputError(
                f"No value of {self._key!r} is in both {self._first.name} and {self.name}. Write the keys alike: "
                "letter case and leading zeros count."
            )
        added = second.loc[second_keys.index, self.columns].reset_index(drop=True).reindex(positions)
        notes = [f"Skipped {amount(count, 'row')} of {self.name}: {reason}." for reason, count in skipped.items()]
        unmatched = {
            (self._first.name, self.name): int(((positions < 0) & ~blank_rows(table)).sum()),
            (self.name, self._first.name): len(second) - len(pd.unique(positions[positions >= 0])),
        }
        notes += [f"{amount(n, 'row')} of {one} had no match in {other}." for (one, other), n in unmatched.items() if n]
        return pd.concat([table, added.set_axis(table.index)], axis=1).assign(**{UNMATCHED: positions < 0}), notes

    def _refuse_repeats(self, keys: pd.Series, path: Path) -> None:
        if (repeats := keys.duplicated()).any():
            first, second = keys.index[keys == keys[repeats].iloc[0]][:2]
            raise InputError(
                f"Rows {first:,} and {second:,} of {path} have the same {self._key!r} "
                f"({amount(int(repeats.sum()), 'repeat')} in all). Keep one row for each key."
            )


def _keys(column: pd.Series) -> pd.Series:
    """As text, so that the number 7 in a workbook meets the 7 or 7.0 of a CSV file."""
    texts = column.astype("str").str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    return texts.mask(texts == "")

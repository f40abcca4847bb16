"""Which values of a file's outcomes and decisions are favourable."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.common.text import split_items, unquoted
from fairsift.data.labels import Labels, label_key
from fairsift.data.values import factorize, spelling
from fairsift.errors import InputError, listing
from fairsift.files.numbers import MISSING_WORDS
from fairsift.files.rows import RowFilter, is_blank
from fairsift.files.spec import FileSpec, as_list, as_number

FAVORABLE, UNFAVORABLE, BLANK, OTHER = 1, 0, -1, -2
_BINARY = {"0", "1"}
_NO_VALUE = frozenset(map(label_key, MISSING_WORDS))

Values = dict[str, Any]  # each value by its key


@dataclass(frozen=True)
class LabelRule:
    favorable: frozenset[str]
    unfavorable: frozenset[str]
    labels: Labels
    warnings: tuple[str, ...] = ()

    def classify(self, column: pd.Series) -> Ints:
        """Each row as FAVORABLE, UNFAVORABLE, BLANK or OTHER."""
        codes, values = factorize(column)
        kinds = dict.fromkeys(_NO_VALUE, BLANK)
        kinds |= dict.fromkeys(self.favorable, FAVORABLE) | dict.fromkeys(self.unfavorable, UNFAVORABLE)
        return np.array([*(kinds.get(label_key(value), OTHER) for value in values), BLANK], dtype=np.int8)[codes]


@dataclass(frozen=True)
class Cut:
    """A numeric outcome is favourable from `low` to `high`, both included."""

    low: float | None
    high: float | None

    @classmethod
    def of(cls, spec: FileSpec) -> "Cut | None":
        ends = {"dataset.at_least": spec.at_least, "dataset.at_most": spec.at_most}
        low, high = (None if end is None else as_number(end, key) for key, end in ends.items())
        if low is not None and high is not None and low > high:
            raise InputError(f"dataset.at_least is {low:g}, above dataset.at_most, {high:g}. Nothing lies between.")
        return None if low is None and high is None else cls(low, high)

    @property
    def rule(self) -> LabelRule:
        """For a column that `apply` has cut."""
        low, high = spelling(self.low), spelling(self.high)
        if self.low is None or self.high is None:
            names = (f"{low} or more", f"under {low}") if self.high is None else (f"{high} or less", f"over {high}")
        else:
            names = f"{low} to {high}", f"outside {low} to {high}"
        return LabelRule(frozenset("1"), frozenset("0"), Labels(*names))

    def apply(self, numbers: pd.Series) -> pd.Series:
        """1 or 0, and missing where there is no number."""
        # NumPy compares in the numbers' own precision, so a float32 0.7 meets a cut at 0.7.
        values = numbers.to_numpy()
        meets = np.ones(len(values), dtype=bool) if self.low is None else values >= self.low
        if self.high is not None:
            meets &= values <= self.high
        codes = meets.view(np.int8) - np.isnan(values).view(np.int8)
        return pd.Series(pd.Categorical.from_codes(codes, ["0", "1"], validate=False), index=numbers.index)


def label_rule(table: pd.DataFrame, spec: FileSpec) -> LabelRule:
    """The rule for columns that share their labels. The first is the target, if there is one."""
    filled = ~np.any([is_blank(column) for _, column in table.items()], axis=0)
    by_column = {str(name): _values(column[filled] if filled.any() else column) for name, column in table.items()}
    values: Values = {}
    for held in by_column.values():
        values = held | values
    holds = "; ".join(f"{name!r} holds {listing(held.values())}" for name, held in by_column.items())
    favorable = _by_key(_favorable_values(spec.favorable, values))
    unfavorable = _by_key(as_list(spec.unfavorable))
    if both := favorable.keys() & unfavorable.keys():
        raise InputError(f"{str(favorable[min(both)])!r} is given as both favourable and unfavourable. Choose one.")
    real = {key: value for key, value in values.items() if key not in _NO_VALUE or key in favorable | unfavorable}
    is_binary = (real | favorable | unfavorable).keys() <= _BINARY

    main, in_main = next(iter(by_column.items()))
    if not unfavorable and len(in_main.keys() & real.keys()) > max(1, len(favorable)) + 1:
        raise _too_many(main, in_main)
    if not favorable:
        if not is_binary:
            raise InputError(f"{holds}. Set dataset.favorable to the favourable value.")
        favorable = _by_key([_binary(1, real)])
    if is_binary:
        unfavorable = unfavorable or {key: _binary(int(key), real) for key in _BINARY - favorable.keys()}
        warnings: tuple[str, ...] = ()
    else:
        warnings = _check_listed(favorable, unfavorable, real, holds)
    if not unfavorable:
        unfavorable = {key: value for key, value in real.items() if key not in favorable} or _only_words(values, real)
        if len(unfavorable.keys() & in_main.keys()) > 1:
            raise _too_many(main, in_main)
    if (len(unfavorable) > 1 and spec.unfavorable is None) or real.keys() - {*in_main, *favorable, *unfavorable}:
        raise InputError(
            f"The columns must have the same labels, but {holds}. "
            "If the decisions are 0 and 1, or scores, give dataset.score and dataset.threshold instead."
        )
    labels = _labels([[values.get(key, value) for key, value in side.items()] for side in (favorable, unfavorable)])
    return LabelRule(frozenset(favorable), frozenset(unfavorable), labels, warnings)


def keep_labelled(
    table: pd.DataFrame, kinds: dict[str, Ints], rows: RowFilter, may_be_blank: str | None = None
) -> None:
    """Drop the rows that lack a label, and then those whose label is neither favourable nor unfavourable."""
    for name, kind in kinds.items():
        if name != may_be_blank:
            rows.drop(kind == BLANK, f"no value in {name!r}")
    for name, kind in kinds.items():
        if (is_other := (kind == OTHER) & rows.kept).any():
            others = sorted(map(spelling, factorize(table[name][is_other])[1]))
            rows.drop(is_other, f"{name!r} is {listing(others, most=5)}")


def _values(column: pd.Series) -> Values:
    return _by_key(factorize(column)[1])


def _by_key(values: list[Any]) -> Values:
    return {label_key(value): value for value in values}


def _binary(digit: int, values: Values) -> Any:
    """0 or 1, in the manner of the file's other label."""
    example = next(iter(values.values()), 0)
    return bool(digit) if isinstance(example, bool) else str(bool(digit)) if str(example).isalpha() else digit


def _favorable_values(given: Any, values: Values) -> list[Any]:
    """[1,2,8] is a list, unless a label really is that text."""
    if isinstance(given, str) and given.startswith("[") and given.endswith("]") and label_key(given) not in values:
        return [unquoted(item) for item in split_items(given[1:-1]) if item]
    return as_list(given)


def _check_listed(favorable: Values, unfavorable: Values, values: Values, holds: str) -> tuple[str, ...]:
    """A listed value that never occurs is a typing error, unless every row is accounted for without it."""
    unlisted = [key for key in values if key not in favorable | unfavorable]
    warnings = []
    for setting, listed in (("favorable", favorable), ("unfavorable", unfavorable)):
        for key in (key for key in listed if key not in values):
            start = f"dataset.{setting} {'is' if len(listed) == 1 else 'lists'} {str(listed[key])!r}"
            none_occurs = not listed.keys() & values.keys()
            if none_occurs and len(values) == len(unlisted) == 1 and not unfavorable:
                raise InputError(
                    f"{start}, but {holds}. If really no one was favoured, confirm it by setting "
                    f"dataset.unfavorable to {str(values[unlisted[0]])!r}."
                )
            if unlisted and (none_occurs or get_close_matches(key, unlisted, cutoff=0.8)):
                raise InputError(f"{start}, but {holds}. Give one of those.")
            warnings.append(f"{start}, which no row has.")
    return tuple(warnings)


def _only_words(values: Values, real: Values) -> Values:
    """The unfavourable label, where every other value is a word that can mean "no value"."""
    words = {key: value for key, value in values.items() if key not in real}
    if words.keys() - {"none"}:
        raise InputError(
            f"{listing(words.values())} could be the unfavourable outcome, or mean that there is no value. "
            "Set dataset.unfavorable to the unfavourable label, even if no row has it."
        )
    return words


def _too_many(name: str, values: Values) -> InputError:
    return InputError(
        f"The column {name!r} has {len(values):,} values: {listing(values.values())}. Set dataset.favorable and "
        "dataset.unfavorable to the ones to keep; other rows are dropped. For amounts, set dataset.at_least or "
        "dataset.at_most."
    )


def _labels(sides: list[list[Any]]) -> Labels:
    """One name for each side, without stray spaces, and whole numbers as numbers."""
    if all(len(side) == 1 and isinstance(side[0], bool) for side in sides):
        return Labels(sides[0][0], sides[1][0])
    names = [" or ".join(map(spelling, side)) for side in sides]
    are_whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in names if name)
    return Labels(*((int(name) if are_whole else name) if name else None for name in names))

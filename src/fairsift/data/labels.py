"""Labels are encoded once, here. From then on True means the favourable outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairsift.common.arrays import Bools
from fairsift.data.values import as_column, factorize, value_key
from fairsift.errors import InputError, amount, listing


@dataclass(frozen=True)
class Labels:
    """The user's own two labels. One that never occurs, and cannot be inferred, is None."""

    favorable: Any
    unfavorable: Any

    def in_words(self, column: str) -> str:
        """The favourable outcome, for a reader."""
        return f"\u201c{self.favorable}\u201d in \u201c{column}\u201d"

    def decode(self, favored: Bools) -> np.ndarray:
        return np.array([self.unfavorable, self.favorable])[favored.astype(np.intp)]


def label_key(value: object) -> str:
    """As `value_key`, with true and false the same as 1 and 0."""
    key = value_key(value)
    return {"true": "1", "false": "0"}.get(key, key)


def encode_labels(
    columns: Mapping[str, Any],
    favorable: object = None,
    argument: str = "pos_label",
    remedy: str = "Map them to the same two values, and turn scores into decisions first.",
) -> tuple[list[Bools], Labels]:
    """Encode columns that share two labels, such as the truth and the predictions.

    The keys of `columns`, and `argument`, are what error messages call them. `remedy` is for too many labels.
    """
    factorized = [_factorize_labels(values, name) for name, values in columns.items()]
    distinct: dict[str, Any] = {}
    for _, values in factorized:
        for value in values:
            distinct.setdefault(label_key(value), value)
    names = " and ".join(columns)
    if len(distinct) > 2:
        held = "; ".join(
            f"{name} holds {listing(values)}" for name, (_, values) in zip(columns, factorized, strict=True)
        )
        raise InputError(f"There must be two labels at most, but {held}. {remedy}")
    is_binary = distinct.keys() <= {"0", "1"}
    if favorable is None and not is_binary:
        raise InputError(
            f"The values of {names} are {listing(distinct.values())}. Set {argument} to the favourable one."
        )
    wanted = "1" if favorable is None else label_key(favorable)
    if is_binary:
        kind = bool if isinstance(next(iter(distinct.values())), bool) else int
        distinct = {"0": kind(0), "1": kind(1)} | distinct
    if wanted not in distinct and len(distinct) == 1:
        raise InputError(
            f"{argument} is {str(favorable)!r}, but the only value of {names} is {listing(distinct.values())}. "
            f"If really no one was favoured, confirm it by giving true and false, as in y == {favorable!r}."
        )
    if wanted not in distinct:
        raise InputError(
            f"{argument} is {str(favorable)!r}, but the values of {names} are {listing(distinct.values())}. "
            f"Set it to the favourable one{' (in YAML, yes and no need quotes)' * isinstance(favorable, bool)}."
        )
    encoded = [_has_label(codes, values, wanted) for codes, values in factorized]
    other = next((value for key, value in distinct.items() if key != wanted), None)
    return encoded, Labels(distinct[wanted], other)


def _has_label(codes: np.ndarray, values: list[Any], key: str) -> Bools:
    matches = [label_key(value) == key for value in values]
    return codes == matches.index(True) if sum(matches) == 1 else np.take(matches, codes)


def _factorize_labels(values: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    column = as_column(values, name)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        array = np.asarray(column)
        low, high = array.min().item(), array.max().item()
        if high - low <= 1:  # the usual 0/1 labels need no hashing
            return (array != low).view(np.uint8), [low, high][: 1 + high - low]
    codes, distinct = factorize(column)
    if missing := int((codes < 0).sum()):
        raise InputError(f"{name} has no value in {amount(missing, 'row')}. Fill them in, or leave those rows out.")
    return codes, distinct

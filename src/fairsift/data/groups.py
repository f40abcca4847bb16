"""Sensitive attributes as integer codes, with their reference groups and intersections."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.common.limits import MAX_ATTRIBUTES, MAX_GROUPS, MAX_INTERSECTIONS
from fairsift.data.identifiers import holds_contact_details
from fairsift.data.labels import label_key
from fairsift.data.values import as_column, as_table, check_aligned, factorize, spelling
from fairsift.errors import InputError, suggestion
from fairsift.metrics.counts import tally

# Rows with no value form this visible group. It is the reference only on request.
MISSING = "(missing)"
JOINER = " & "
# Not "NA" or "None", which are real answers for a region or a religion.
_NOT_KNOWN = re.compile(
    r"\(missing\)|missing|null|nan|n/a|#n/a|\?+|-+|refused|declined|withheld|no (answer|response|data|information)"
    r"|(.* )?(unknown|undisclosed|unspecified|unreported|unstated|undeclared|unavailable)\b.*"
    r"|(.* )?not (known|disclosed|provided|stated|specified|reported|available|answered|given|recorded|applicable)\b.*"
    r"|(i )?(prefer(s|red)?|cho+ses?|rather|would rather) not\b.*"
    r"|(i )?(decline[ds]?|refuse[ds]?|(do|did|does)( not|n.t)( wish| want)?) (to )?"
    r"(know|answer|say|state|disclose|specify|self identify|identify)"
)


@dataclass(frozen=True)
class Attribute:
    name: str
    groups: tuple[str, ...]
    codes: Ints  # each row's position in `groups`
    reference: int
    reference_given: bool  # False if the largest group was taken
    unknown: tuple[int, ...] = ()  # groups that mean "not known": shown, but never judged
    crossed: tuple[str, ...] = ()  # the attributes that it combines, if it is an intersection

    @property
    def others(self) -> list[int]:
        """The groups that are compared with the reference."""
        return [code for code in range(len(self.groups)) if code != self.reference]

    def take(self, rows: Ints) -> "Attribute":
        """The same groups and reference, on some of the rows."""
        return replace(self, codes=self.codes[rows])

    def values(self) -> pd.Categorical:
        """Each row's group name."""
        return pd.Categorical.from_codes(self.codes, self.groups)


def sensitive_columns(sensitive_features: Any, **alongside: Any) -> dict[str, Any]:
    """Name the columns of a Series, DataFrame, dict of columns, list or array.

    Their rows must pair with those of the arguments `alongside`.
    """
    if sensitive_features is None:
        raise InputError("sensitive_features is missing. Give each row's group, such as df['sex'].")
    if _is_list_of_series(sensitive_features):
        named = [(str(column.name or f"sensitive_feature_{i}"), column) for i, column in enumerate(sensitive_features)]
    elif isinstance(sensitive_features, pd.DataFrame | Mapping):
        named = [(str(name), column) for name, column in sensitive_features.items()]
    elif hasattr(sensitive_features, "columns"):  # another library's data frame
        named = list(as_table(sensitive_features).items())
    elif hasattr(sensitive_features, "__len__") and not isinstance(sensitive_features, str):
        if np.ndim(sensitive_features[:1]) == 2:
            table = pd.DataFrame(sensitive_features)
            named = [(f"sensitive_feature_{i}", table[i].to_numpy()) for i in table]
        else:
            name = getattr(sensitive_features, "name", None)
            named = [("sensitive_feature" if name is None else str(name), sensitive_features)]
    else:
        raise InputError(f"sensitive_features is {sensitive_features!r}. Give each row's group, such as df['sex'].")
    columns = {name: as_column(column, f"sensitive feature {name!r}") for name, column in named}
    if len(columns) < len(named):
        raise InputError("sensitive_features has two columns of the same name. Rename or drop one.")
    if not 1 <= len(columns) <= MAX_ATTRIBUTES:
        raise InputError(f"There are {len(columns)} sensitive attributes. Give from 1 to {MAX_ATTRIBUTES}.")
    check_aligned(**alongside, **{f"sensitive feature {name!r}": column for name, column in columns.items()})
    return columns


def match_references(columns: list[str], reference: Any) -> list[Any]:
    """Each attribute's reference group, or None where the user gave none."""
    if isinstance(reference, Mapping):
        for name in reference:
            if str(name) not in columns:
                raise InputError(f"reference names the attribute {name!r}. {suggestion(name, columns)}")
        by_name = {str(name): group for name, group in reference.items()}
        references = [by_name.get(name) for name in columns]
    elif reference is None:
        references = [None] * len(columns)
    else:
        references = list(reference) if pd.api.types.is_list_like(reference) else [reference]
    if len(references) != len(columns):
        raise InputError(
            f"There are {len(columns)} sensitive attributes and {len(references)} reference groups. "
            "Give one reference for each attribute, in the same order."
        )
    return references


def encode_attributes(
    sensitive_features: Any, reference: Any = None, frequencies: Ints | None = None, unknown: Any = None
) -> tuple[Attribute, ...]:
    """Encode every sensitive column. `reference` is one value, a list in their order, or a dict by name.

    `unknown` lists further values that mean "not known", for all the columns or in a dict by name.
    """
    columns = sensitive_columns(sensitive_features)
    references = match_references(list(columns), reference)
    by_name = unknown if isinstance(unknown, Mapping) else dict.fromkeys(columns, unknown)
    if strangers := [name for name in by_name if str(name) not in columns]:
        raise InputError(f"unknown names the attribute {strangers[0]!r}. {suggestion(strangers[0], columns)}")
    return tuple(
        encode_attribute(name, column, group, frequencies, by_name.get(name))
        for (name, column), group in zip(columns.items(), references, strict=True)
    )


def encode_attribute(
    name: str, values: Any, reference: Any = None, frequencies: Ints | None = None, unknown: Any = None
) -> Attribute:
    """Encode one column. The result does not depend on the order of the rows."""
    codes, distinct = factorize(values, frequencies)
    if len(distinct) > MAX_GROUPS:
        raise InputError(
            f"The sensitive attribute {name!r} has {len(distinct):,} different values; the limit is "
            f"{MAX_GROUPS:,}. Merge them into groups, or cut numbers into bands with dataset.bins."
        )
    if holds_contact_details(distinct):
        raise InputError(
            f"The sensitive attribute {name!r} holds contact or account details, which a report would show. "
            "Give a column of groups, such as sex or age."
        )
    names = [spelling(value) for value in distinct]
    if codes.min() < 0:
        names.append(MISSING)  # last, where the code -1 points
    groups = tuple(sorted(set(names), key=_natural_order))
    position = {group: code for code, group in enumerate(groups)}
    codes = np.array([position[group] for group in names], dtype=np.int16).take(codes)
    keys = [label_key(group) for group in groups]
    if not pd.api.types.is_list_like(unknown):
        unknown = [] if unknown is None else [unknown]
    not_known = tuple(code for code, group in enumerate(groups) if is_unknown(group, unknown))
    if reference is None:
        return Attribute(name, groups, codes, _largest(len(groups), not_known, codes, frequencies), False, not_known)
    if label_key(reference) not in keys:
        raise InputError(
            f"The reference {str(reference)!r} is not a group of {name!r}. {suggestion(reference, groups)}"
        )
    chosen = keys.index(label_key(reference))  # which the user thereby calls a real group
    return Attribute(name, groups, codes, chosen, True, tuple(code for code in not_known if code != chosen))


def is_unknown(value: object, listed: Iterable[object] = ()) -> bool:
    """Whether a value means "group not known": in plain words, or since the user listed it."""
    key = label_key(value)
    words = re.sub(r"(?<=\w)[_-](?=\w)", " ", key)
    return key in map(label_key, listed) or _NOT_KNOWN.fullmatch(words) is not None


def intersect(attributes: Sequence[Attribute], frequencies: Ints | None = None) -> Attribute:
    """One attribute whose groups are the combinations that occur.

    Its reference combines the given references. If none was given, or no row has that
    combination, it is the largest group, as it would be for the concatenated columns.
    """
    if len(attributes) == 1:
        return attributes[0]
    name = JOINER.join(attribute.name for attribute in attributes)
    codes = np.zeros(len(attributes[0].codes), dtype=np.intp)
    combinations: list[tuple[int, ...]] = [()]
    for attribute in attributes:
        size = len(attribute.groups)
        joint = codes * size + attribute.codes
        occurs = np.bincount(joint) > 0
        if occurs.sum() > MAX_INTERSECTIONS:
            raise InputError(
                f"{name!r} has over {MAX_INTERSECTIONS:,} combinations of groups, which is the limit. "
                "Use fewer attributes at once, or merge some groups."
            )
        codes = (np.cumsum(occurs) - 1)[joint]
        combinations = [(*combinations[i // size], i % size) for i in np.flatnonzero(occurs).tolist()]
    groups = tuple(
        JOINER.join(_quoted(a.groups[code]) for a, code in zip(attributes, combination, strict=True))
        for combination in combinations
    )
    references = tuple(attribute.reference for attribute in attributes)
    unknown = tuple(
        code
        for code, combination in enumerate(combinations)
        if any(part in attribute.unknown for attribute, part in zip(attributes, combination, strict=True))
    )
    is_given = any(attribute.reference_given for attribute in attributes) and references in combinations
    reference = combinations.index(references) if is_given else _largest(len(groups), unknown, codes, frequencies)
    return Attribute(name, groups, codes, reference, is_given, unknown, tuple(a.name for a in attributes))


def require_two_groups(attributes: Sequence[Attribute]) -> None:
    for attribute in attributes:
        if len(attribute.groups) < 2:
            raise InputError(
                f"Every row has the same {attribute.name!r}, {attribute.groups[0]!r}, so there is nothing "
                "to compare. Give a sensitive attribute with two groups or more."
            )


def _is_list_of_series(values: object) -> bool:
    return isinstance(values, list | tuple) and any(hasattr(first, "to_frame") for first in values[:1])


def _quoted(group: str) -> str:
    # Keeps ("a & b", "c") and ("a", "b & c") apart.
    return f'"{group}"' if JOINER in group else group


def _largest(n_groups: int, unknown: Sequence[int], codes: Ints, frequencies: Ints | None) -> int:
    sizes = tally(codes, n_groups, frequencies)
    sizes[list(unknown)] -= sizes.max() + 1
    return int(sizes.argmax())


def _natural_order(group: str) -> tuple[bool, bool, list[Any]]:
    """Sorts "9" before "10", and bands from "under 25" up, with the missing group last."""
    parts = re.split(r"(\d+)", group.casefold())
    numbered = [int(part) if index % 2 else part for index, part in enumerate(parts)]
    return group == MISSING, not group.startswith("under "), [numbered, group]

"""The groups that a file's rows fall into."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

import pandas as pd

from fairsift.data.groups import Attribute
from fairsift.data.labels import label_key
from fairsift.data.rules import GroupRule
from fairsift.data.values import factorize
from fairsift.errors import InputError, listing
from fairsift.files.numbers import NumberReader, distinct_texts, parse_numbers
from fairsift.files.spec import FileSpec, as_list, as_number

_MOST_NUMERIC_GROUPS = 15
_MOST_GROUPS_COMPARED = 60
_SYNONYMS = {"man": "male", "men": "male", "woman": "female", "women": "female"}
_EVERYONE = re.compile(r"(grand |sub-?)?totals?")


def group_rules(spec: FileSpec, table: pd.DataFrame, decimal: str | None) -> dict[str, GroupRule]:
    """A rule for every sensitive or banded column. `table` may be only the first rows."""
    sensitive = spec.listed("sensitive")
    bins = _bins_by_column(spec, table, decimal)
    renames: Any = spec.rename or {}
    if not isinstance(renames, Mapping) or not all(isinstance(pairs, Mapping) for pairs in renames.values()):
        raise InputError(f"dataset.rename is {renames!r}. Write it as 'dataset.rename.sex={{M:male,F:female}}'.")
    unknown = spec.unknown if isinstance(spec.unknown, Mapping) else dict.fromkeys(sensitive, spec.unknown)
    for key, by_column in (("rename", renames), ("unknown", unknown)):
        if others := [name for name in by_column if name not in (*sensitive, *bins)]:
            raise InputError(f"dataset.{key} names {others[0]!r}, which is not sensitive. Choose {listing(sensitive)}.")
    return {
        name: GroupRule(
            name,
            _edges(bins.get(name)),
            renamed=tuple((str(old), str(new)) for old, new in renames.get(name, {}).items()),
            unknown=tuple(map(str, as_list(unknown.get(name)))),
        )
        for name in dict.fromkeys([*sensitive, *bins])
    }


def band_numbers(column: pd.Series, rule: GroupRule, reader: NumberReader) -> pd.Series:
    """The numbers that a rule cuts into bands."""
    return reader.require(rule.without_unknown(rule.respelled(column)), ", or list them in dataset.unknown")


def read_groups(column: pd.Series, rule: GroupRule, decimal: str | None) -> pd.Series:
    """Each row's group, from the cells as the file has them."""
    values = band_numbers(column, rule, NumberReader(decimal)) if rule.edges else column
    return rule.apply(values.to_frame(rule.column))


def check_groups(table: pd.DataFrame, rules: Mapping[str, GroupRule], attributes: Sequence[Attribute]) -> list[str]:
    """Refuse a group that is a sum of the others. Warn of two spellings, and of settings that match no row."""
    warnings = []
    for attribute in attributes:
        name, rule = attribute.name, rules[attribute.name]
        if sums := [group for group in attribute.groups if _EVERYONE.fullmatch(label_key(group))]:
            raise InputError(
                f"The column {name!r} has rows for {sums[0]!r}, which would count people twice. Remove them. "
                "If it is a real group, give it another name with dataset.rename."
            )
        if rule.edges:
            continue
        known = [group for code, group in enumerate(attribute.groups) if code not in attribute.unknown]
        if pairs := _same_groups(known):
            alike = "; ".join(f"{short!r} and {long!r}" for short, long in pairs)
            merged = ",".join(f"{short}:{long}" for short, long in pairs)
            warnings.append(
                f"In {name!r}, these are separate groups: {alike}. If they are two spellings of one, "
                f"set 'dataset.rename.{name}={{{merged}}}'."
            )
        if absent := _absent((old for old, _ in rule.renamed), factorize(table[name])[1]):
            warnings.append(f"dataset.rename lists {listing(absent)}, which no row of {name!r} has.")
    unbanded = [attribute for attribute in attributes if not rules[attribute.name].edges]
    listed = dict.fromkeys(value for attribute in unbanded for value in rules[attribute.name].unknown)
    groups = [group for attribute in attributes for group in attribute.groups]
    if len(unbanded) == len(attributes) and (absent := _absent(listed, groups)):
        warnings.append(f"dataset.unknown lists {listing(absent)}, which no row has.")
    return warnings


def _absent(listed: Iterable[str], values: Iterable[object]) -> list[str]:
    keys = set(map(label_key, values))
    return [value for value in listed if label_key(value) not in keys]


def _same_groups(groups: list[str]) -> list[tuple[str, str]]:
    """Pairs that differ only in punctuation, or of which one is short for the other."""
    pairs = []
    for short, long in combinations(sorted(groups, key=len) if len(groups) <= _MOST_GROUPS_COMPARED else [], 2):
        few, many = (re.sub(r"(?<=[^\W\d])[\s_./-]+(?=[^\W\d])", "", label_key(group)) for group in (short, long))
        is_short_for = few.isalpha() and len(few) <= 3 and len(many) > len(few) + 1 and many.startswith(few)
        if is_short_for or _SYNONYMS.get(few, few) == _SYNONYMS.get(many, many):
            pairs.append((short, long))
    return pairs


def _bins_by_column(spec: FileSpec, table: pd.DataFrame, decimal: str | None) -> Mapping[str, Any]:
    if isinstance(spec.bins, Mapping):
        return spec.bins
    if not spec.bins:
        return {}
    sensitive, edges = spec.listed("sensitive"), as_list(spec.bins)
    if len(edges) == len(sensitive) and all(isinstance(edge, list | tuple | None) for edge in edges):
        return dict(zip(sensitive, edges, strict=True))
    owners = [name for name in sensitive if len(sensitive) == 1 or is_continuous(table[name], decimal)]
    if len(owners) != 1:
        raise InputError("dataset.bins does not say which column it cuts. Give dataset.bins.<column>=[25,60].")
    return {owners[0]: spec.bins}


def _edges(given: Any) -> tuple[float, ...]:
    if given is None:
        return ()
    if not isinstance(given, list | tuple):
        raise InputError(f"dataset.bins is {given!r}. List the values at which bands start, such as [25,60].")
    edges = tuple(as_number(edge, "An edge in dataset.bins") for edge in given)
    if any(low >= high for low, high in pairwise(edges)):
        raise InputError(f"dataset.bins is {list(given)}. List the edges in rising order, each once.")
    return edges


def is_continuous(column: pd.Series, decimal: str | None) -> bool:
    texts = distinct_texts(column)[1].dropna()
    if len(texts) <= _MOST_NUMERIC_GROUPS or texts.str.fullmatch(r"0\d+").any():
        return False
    return parse_numbers(texts, decimal or ".")[0].nunique() > max(_MOST_NUMERIC_GROUPS, len(texts) / 2)


def refuse_continuous(table: pd.DataFrame, rules: Mapping[str, GroupRule], spec: FileSpec) -> None:
    for name in spec.listed("sensitive"):
        if (
            not (rules[name].edges or rules[name].against_rest)
            and name not in spec.listed("categorical")
            and is_continuous(table[name], spec.decimal)
        ):
            raise InputError(
                f"The sensitive column {name!r} holds {table[name].nunique():,} different numbers. Cut it into "
                f"bands with dataset.bins, such as 'dataset.bins.{name}=[25,60]'. If the numbers are codes, "
                "list the column in dataset.categorical."
            )

"""Deciding what each remaining column is: a number, a date, a category, or no feature at all."""

import pandas as pd

from fairsift.common.arrays import Bools
from fairsift.data.association import GIVEAWAY_AUC, giveaway_warning, giveaways
from fairsift.data.identifiers import holds_contact_details, identifying_columns
from fairsift.data.values import factorize, spelling
from fairsift.errors import InputError
from fairsift.files.dates import parse_dates
from fairsift.files.numbers import distinct_texts, parse_numbers, plain_numbers, require_numbers
from fairsift.files.spec import FileSpec
from fairsift.files.table import UserTable

_FEW_VALUES = 20


def choose_features(
    table: pd.DataFrame, user: UserTable, y: Bools | None, *, strict: bool
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The usable columns, typed; the reason for leaving out each of the others; and warnings.

    A column that cannot be read is an error if `strict`, and is otherwise left out. No reason quotes a value.
    """
    spec = user.spec
    listed, ordinary = spec.listed("features"), [*spec.listed("categorical"), *spec.listed("sensitive")]
    features, left_out = {}, {}
    for name in (name for name in dict.fromkeys([*listed, *user.columns]) if name in table):
        if reason := _why_not_asked_for(name, table, user):
            left_out[name] = reason
            continue
        try:
            typed = typed_column(table[name], user.decimal(name), spec)
        except InputError:
            numbers = pd.to_numeric(table[name].astype("str"), errors="coerce").to_frame()
            if not (reason := identifying_columns(numbers).get(name)) and strict:
                raise
            left_out[name] = reason or "its numbers or dates are unclear"
            continue
        if not (reason := _why_useless(typed) or identifying_columns(typed.to_frame(), ordinary).get(name)):
            features[name] = typed
        elif typed.count() or not name.startswith("(column "):
            left_out[name] = reason
    left_out.pop(str(spec.target), None)

    warnings = []
    for name, auc in ({} if y is None else giveaways(pd.DataFrame(features, index=table.index), y)).items():
        if auc >= GIVEAWAY_AUC and name not in listed:
            del features[name]
            left_out[name] = f"gives the target away, with a ROC-AUC of {auc:.2f} alone; dataset.features can keep it"
        else:
            warnings.append(giveaway_warning(name, auc))
    return pd.DataFrame(features, index=table.index), left_out, warnings


def _why_not_asked_for(name: str, table: pd.DataFrame, user: UserTable) -> str | None:
    spec, twins = user.spec, user.source.twins
    is_listed = name in spec.listed("features")
    if name in spec.roles and not (is_listed and name == spec.time):
        if is_listed:
            raise InputError(f"dataset.features lists {name!r}, which is the {spec.roles[name]}. Leave it out.")
        return f"the {spec.roles[name]}"
    if name in spec.listed("drop"):
        return "listed in dataset.drop"
    if name in spec.listed("sensitive"):
        return None if spec.keep_sensitive or is_listed else "sensitive attribute"
    if spec.listed("features") and not is_listed:
        return "not listed in dataset.features"
    if name in twins and as_text(table[name]).astype("str").equals(as_text(table[twins[name]]).astype("str")):
        return f"a copy of {twins[name]!r}"
    return None


def as_text(column: pd.Series) -> pd.Series:
    """Categories in their commonest spelling, with blank cells missing."""
    codes, values = factorize(column)
    categories = pd.Categorical.from_codes(codes, pd.Index([spelling(value) for value in values], dtype="str"))
    return pd.Series(categories, index=column.index, name=column.name)


def typed_column(column: pd.Series, decimal: str | None, spec: FileSpec) -> pd.Series:
    """As numbers, dates or categories."""
    if pd.api.types.is_bool_dtype(column) or column.name in spec.listed("categorical"):
        return as_text(column)
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    if (plain := plain_numbers(column, with_point=decimal == ".")) is not None:
        return plain
    texts = distinct_texts(column)[1].dropna()
    is_code = texts.str.fullmatch(r"0\d+").any() or holds_contact_details(texts.head(100).tolist())  # such as 01234
    if is_code or texts.str.contains(r"\d").mean() < 0.9:
        return as_text(column)
    numbers, misfits = parse_numbers(column, decimal)
    if misfits.empty:
        return numbers
    if len(texts) > _FEW_VALUES and len(misfits) < 0.1 * len(texts):
        # A few typos must not turn a column of numbers into categories.
        require_numbers(column, decimal, ", or list the column in dataset.categorical or dataset.drop")
    dates = parse_dates(column, spec.dayfirst)
    return as_text(column) if dates is None else dates


def _why_useless(column: pd.Series) -> str | None:
    filled = column.count()
    if filled == 0:
        return "empty, or not plain values"
    return "the same in every row" if filled == len(column) and column.nunique() == 1 else None

"""Which columns identify people. No value of such a column may reach a report, a store or a saved model."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fairsift.common.limits import MAX_CATEGORIES

_FEW_VALUES = 10  # a column with no more is a category, unless its name leaves no doubt
_MANY_VALUES = 20
_MOST_TEXTS_MATCHED, _LONGEST_TEXT = 1_000, 500

_PEOPLE = (
    "person|client|cust|customer|applicant|candidate|employee|staff|patient|student|member|user|borrower|defendant"
    "|respondent|participant|holder|contact"
)
_PERSON = f"({_PEOPLE}|application|subject|account|case|household)"
_NUMBER_WORDS = "(id|no|nr|num|number|key|ref|reference)"
# These five are searched in a column's name, written as lower-case words.
_SURELY_PERSONAL = re.compile(rf"\b(({_PEOPLE}) ?(id|name)|(first|last|full|given|middle|maiden|sur|fore|nick) ?name)$")
_PERSONAL_NUMBER = re.compile(
    rf"\b({_PERSON} ?{_NUMBER_WORDS}|ssn|social security( {_NUMBER_WORDS})?|passport( {_NUMBER_WORDS})?|iban"
    rf"|((tele|cell )?phone|mobile|card|licen[cs]e|insurance) ?{_NUMBER_WORDS}|(national|tax) id)$|^(id|(tele)?phone)$"
)
_PERSONAL_TEXT = re.compile(
    rf"^({_PERSON}|name|first|last|login)$|\b(e ?mail|phone|mobile|address( line)?( \d)?|street)$"
    r"|\b(family|account) name$"
)
_ANY_ID = re.compile(r"\b(id|uuid|guid)\b")
_ROW_NUMBER = re.compile(r"\b(key|no|nr|number|index|row)\b|^(column|unnamed) \d")

_CONTACT_DETAILS = (
    r"[^\s@]@[^\s@]+\.[A-Za-z]{2,}"  # e-mail
    r"|^\d{3}-\d{2}-\d{4}$"  # social security
    r"|^\+\d[\d ()/-]{8,}\d$|^\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}$|^\(\d{2,5}\) ?[\d -]{6,}$|^0\d{2,4}[ /-]\d{2,4} ?\d{4}$"
    r"|^[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?$|^\d{4}(?:[ -]\d{4}){3}$"  # bank account, card
)
_NAME_OR_SERIAL = (
    r"^[^\W\da-z][\w'.-]+,?(?: [^\W\da-z][\w'.-]*){1,3}$"  # a given and a family name
    r"|^[A-Za-z]+[ _#-]?\d{3,}$|^[\da-fA-F-]{16,}$"  # C-00123, or a hash
    r"|^\d+[A-Za-z]? [A-Z]\w+ \w+|^\d{1,3}(?:\.\d{1,3}){3}$"  # a street address, or a network's
)


def identifying_columns(table: pd.DataFrame, keep: Collection[str] = ()) -> dict[str, str]:
    """The columns that identify people, judged by their names and values, even where the values repeat.

    Args:
        table: Typed columns: numbers and dates must not be text.
        keep: Columns that the user says are ordinary categories.

    Returns:
        The reason, by column. It holds no value of the column.

    Example:
        >>> table = pd.DataFrame({"contact": ["a@example.org", "b@example.org"] * 9, "town": ["north", "south"] * 9})
        >>> list(identifying_columns(table))
        ['contact']
    """
    reasons = {str(name): _why_identifying(str(name), column) for name, column in table.items() if name not in keep}
    return {name: reason for name, reason in reasons.items() if reason}


def holds_contact_details(values: Sequence[object] | pd.Index) -> bool:
    """Whether these distinct values are, or often contain, e-mail addresses, phone or account numbers."""
    return _share_matching(values, _CONTACT_DETAILS) >= 0.1


def _why_identifying(name: str, column: pd.Series) -> str | None:
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
    if column.dtype.kind in "bmM":
        return None
    if _SURELY_PERSONAL.search(words) and column.nunique() > 2:
        return "an identifier, by its name"
    if column.dtype.kind in "iuf":
        return _why_numbers_identify(words, column.dropna().to_numpy())
    sizes = (column.dropna().astype(str) if column.dtype == object else column).value_counts()
    sizes = sizes[sizes > 0]
    if holds_contact_details(sizes.index):
        return "an identifier: contact or account details"
    if len(sizes) <= _FEW_VALUES:
        return None
    if len(sizes) > sizes.sum() / 2:
        return "an identifier or free text: most values differ"
    if _PERSONAL_NUMBER.search(words) or _PERSONAL_TEXT.search(words):
        return "an identifier, by its name"
    if len(sizes) > _MANY_VALUES:
        looks_personal = _ANY_ID.search(words) or _share_matching(sizes.index, _NAME_OR_SERIAL) >= 0.9
        if _mostly_rare(sizes.to_numpy(), 30 if looks_personal else 6):
            return "an identifier: each value has only a few rows"
    return None


def _why_numbers_identify(words: str, numbers: np.ndarray) -> str | None:
    if np.any(numbers != np.round(numbers)):
        return None
    values, sizes = np.unique(numbers, return_counts=True)
    if len(values) <= _FEW_VALUES:
        return None
    if len(values) == len(numbers):
        # Row numbers stay mostly consecutive when some rows have been dropped.
        is_numbering = np.median(np.diff(values)) == 1
        if is_numbering or _ANY_ID.search(words) or _ROW_NUMBER.search(words):
            return "an identifier: a different whole number in every row"
    is_personal = _PERSONAL_NUMBER.search(words) or re.fullmatch(_PERSON, words)
    if is_personal or (_ANY_ID.search(words) and len(values) > _MANY_VALUES and _mostly_rare(sizes, 30)):
        return "an identifier, by its name"
    return None


def _mostly_rare(sizes: np.ndarray, fewest: int) -> bool:
    """Whether most rows hold a value that under `fewest` rows share."""
    return bool(sizes[sizes < fewest].sum() > sizes.sum() / 2)


def _share_matching(values: Sequence[object] | pd.Index, pattern: str) -> float:
    texts = [str(value).strip()[:_LONGEST_TEXT] for value in values[:_MOST_TEXTS_MATCHED]]
    return sum(re.search(pattern, text) is not None for text in texts) / max(1, len(texts))


def lists_people(column: pd.Series) -> bool:
    """Whether a column's dtype holds identifiers as its categories, and so must not be saved."""
    is_long_list = column.dtype == "category" and len(column.cat.categories) > MAX_CATEGORIES
    return is_long_list and not column.empty and bool(identifying_columns(column.to_frame()))

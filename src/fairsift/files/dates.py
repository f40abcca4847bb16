"""Dates as people type them. The order of day and month is never guessed."""

import pandas as pd

from fairsift.errors import InputError
from fairsift.files.numbers import distinct_texts

_TIME = r"(?:[ T,]+\d{1,2}:\d{2}.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}"
_YEAR_LAST = rf"(\d{{1,2}})([-/.]) ?(\d{{1,2}})[-/.] ?(?:\d{{4}}|\d{{2}}){_TIME}"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_NAMED = rf"(?:[A-Za-z]+,? )?(?:{_DAY}[- ]{_MONTH}|{_MONTH} {_DAY}),?[- ](?:\d{{4}}|\d{{2}}){_TIME}"


def parse_dates(column: pd.Series, dayfirst: bool | None) -> pd.Series | None:
    """The column as dates, or None if it holds anything else."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    codes, texts = distinct_texts(column)
    given = texts.dropna()
    if not given.str.fullmatch(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}").all():
        return None
    dates = pd.to_datetime(texts.where(texts.str.fullmatch(_YEAR_FIRST)), format="ISO8601", utc=True, errors="coerce")
    year_last = texts.str.fullmatch(_YEAR_LAST)
    for rows, day_leads in (
        (year_last, year_last.any() and _day_leads(texts[year_last], column.name, dayfirst)),
        (~year_last & texts.notna() & dates.isna(), False),
    ):
        if rows.any():
            read = pd.to_datetime(texts[rows], format="mixed", dayfirst=bool(day_leads), utc=True, errors="coerce")
            dates = dates.astype("datetime64[us, UTC]").fillna(read)
    if dates.count() < len(given):
        return None
    return pd.Series(dates.dt.tz_localize(None).to_numpy()[codes], index=column.index, name=column.name)


def _day_leads(texts: pd.Series, name: object, dayfirst: bool | None) -> bool:
    parts = texts.str.extract(_YEAR_LAST)
    first, second = parts[0].astype(int), parts[2].astype(int)
    days_lead, months_lead = bool((first > 12).any()), bool((second > 12).any())
    if days_lead and months_lead:
        raise InputError(
            f"The column {name!r} holds both {texts[first > 12].iloc[0]!r} and {texts[second > 12].iloc[0]!r}. "
            "Write all its dates in one order, or leave it out with dataset.drop."
        )
    if days_lead or months_lead:
        return days_lead
    if dayfirst is not None:
        return dayfirst
    if (first == second).all() or (parts[1] == ".").all():  # no country writes month.day.year
        return True
    raise InputError(
        f"In the column {name!r}, {texts[first != second].iloc[0]!r} could have the day or the month first. "
        "Set dataset.dayfirst to true or false."
    )

"""Dates as people type them. The order of day and month is never guessed."""

from itertools import chain

import pandas as pd

from fairsift.errors import InputError
from fairsift.files.numbers import distinct_texts

_TIME = r"(?:[ T,]+\d{1,2}:\d{2}.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}"
_YEAR_LAST = rf"(\d{{1,2}})([-/.]) ?(\d{{1,2}})[-/.] ?(?:\d{{4}}|\d{{2}}){_TIME}"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_NAMED = rf"(?:[A-Za-z]+,? )?(?:{_DAY}[- ]{_MONTH}|{_MONTH} {_DAY}),?[- ](?:\d{{4}}|\d{{2}}){_TIME}"
_DATE = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}"
_MOST_SHORT_YEARS = 80  # a wider span shows that years of two digits were put in both centuries


def parse_dates(column: pd.Series, dayfirst: bool | None) -> pd.Series | None:
    """The column as dates, or None if it holds anything else."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    codes, texts = distinct_texts(column)
    texts = texts.str.replace(r"(:\d\d(?: ?[AP]M)?) [A-Z]{3,4}$", r"\1", regex=True)  # EST means several zones
    given = texts.dropna()
    if not given.str.fullmatch(_DATE).all():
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
    if not given.str.contains(r"\d{4}").any() and dates.max().year - dates.min().year > _MOST_SHORT_YEARS:
        raise InputError(
            f"In the column {column.name!r}, the century of {texts[dates.idxmax()]!r} is unclear. "
            "Write the years with four digits, or leave the column out with dataset.drop."
        )
    return pd.Series(dates.dt.tz_localize(None).to_numpy()[codes], index=column.index, name=column.name)


def leads_with_day(column: pd.Series, dayfirst: bool | None) -> bool | None:
    """The order in which a column of dates is read. None if its dates do not depend on one."""
    texts = distinct_texts(column)[1]
    year_last = texts[texts.str.fullmatch(_YEAR_LAST)]
    return _day_leads(year_last, column.name, dayfirst) if len(year_last) else None


def without_time_of_day(column: pd.Series) -> pd.Series:
    """Each moment's day, by its own clock. Text stays text, since only all the rows show the order of day and month."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.dt.tz_localize(None).dt.normalize()
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, texts = distinct_texts(column)
    day_codes, days = pd.factorize(texts.str.replace(r"(\d)[ T,]+\d{1,2}:\d{2}.*$", r"\1", regex=True))
    return pd.Series(pd.Categorical.from_codes(day_codes[codes], days), index=column.index, name=column.name)


def read_time(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    """When each row was decided: dates, whole numbers, or else the names of windows."""
    codes, texts = distinct_texts(column)
    if texts.dropna().str.fullmatch(r"-?[0-9]+(\.0)?").all():
        return pd.Series(pd.to_numeric(texts).to_numpy()[codes], index=column.index, name=column.name)
    if (dates := parse_dates(column, dayfirst)) is not None:
        return dates
    is_date = texts.dropna().str.fullmatch(_DATE)
    if is_date.mean() > 0.5:
        unread = (text for text in texts.dropna()[is_date] if parse_dates(pd.Series([text]), True) is None)
        odd = next(chain(texts.dropna()[~is_date], unread))
        raise InputError(f"The column {column.name!r} holds dates, but also {odd!r}. Correct or empty such cells.")
    return pd.Series(texts.to_numpy()[codes], index=column.index, name=column.name)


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

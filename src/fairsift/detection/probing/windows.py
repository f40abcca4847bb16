"""From each row's date or label to windows in order of time."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Ints
from fairsift.data.values import factorize, spelling
from fairsift.errors import InputError, listing, suggestion

EVERY = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MOST_WINDOWS = 5_000
_MONTH_FORMATS = ("%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%b", "%B")


def check_every(every: object, *, has_time: bool) -> None:
    if every is not None and not has_time:
        raise InputError(f"every is {every!r}, but no time is given. Give the dates as time, or dataset.time=<column>.")
    if every is not None and every not in tuple(EVERY):
        raise InputError(f"every is {every!r}. {suggestion(every, EVERY)}")


def as_windows(time: pd.Series, every: str | None) -> tuple[Ints, list[Any]]:
    """Each row's window (-1 if it has no time), and the windows' names. Dates make days, unless `every` says more."""
    check_every(every, has_time=True)
    time = time.infer_objects()
    if time.dtype.kind in "Miuf" or isinstance(time.dtype, pd.PeriodDtype):
        codes, values = pd.factorize(time)
    else:
        codes, labels = factorize(time)
        values = pd.Index(labels)
    if not len(values):
        raise InputError("time has no value in any row. Give each row's date, or the name of its window.")
    if (dates := _as_dates(values, every)) is not None:
        positions, periods = pd.factorize(dates.tz_localize(None).to_period(EVERY[every or "day"]), sort=True)
        names = list(periods.start_time.strftime("%Y-%m-%d") if every == "week" else periods.astype(str))
    elif every is not None:
        raise InputError(
            f"every is {every!r}, but time holds {listing(values, 3)}, which are not dates. "
            "Give dates such as 2025-03-31, or leave out every to make each value a window."
        )
    else:
        _require_few(len(values))
        order = _order(values, time)
        positions, names = np.argsort(order), [_name(value) for value in values[order].tolist()]
    _require_few(len(names))
    return np.append(positions, -1)[codes], names


def _require_few(count: int) -> None:
    if count > MOST_WINDOWS:
        raise InputError(
            f"time makes {count:,} windows; the limit is {MOST_WINDOWS:,}. Give dates, with every set to week or month."
        )


def _name(value: object) -> object:
    if isinstance(value, int | float):
        return int(value) if float(value).is_integer() else value
    return spelling(value)


def _as_dates(values: pd.Index, every: str | None) -> pd.DatetimeIndex | None:
    if isinstance(values, pd.PeriodIndex):
        return values.to_timestamp() if every else None
    if values.inferred_type in ("datetime64", "datetime", "date"):
        return values if isinstance(values, pd.DatetimeIndex) else pd.to_datetime(values, utc=True)
    if values.inferred_type != "string":
        return None
    from fairsift.files.dates import parse_dates

    if (dates := parse_dates(pd.Series(values, name="time"), None)) is not None:
        return pd.DatetimeIndex(dates)
    return _as_months(values, _MONTH_FORMATS[:-2]) if every in ("month", "quarter", "year") else None


def _as_months(values: pd.Index, formats: tuple[str, ...]) -> pd.DatetimeIndex | None:
    readings = (pd.to_datetime(values.map(spelling), format=layout, errors="coerce") for layout in formats)
    return next((months for months in readings if not months.hasnans), None)


def _order(values: pd.Index, time: pd.Series) -> Ints:
    """The alarm reads windows in order, so an order that cannot be told is refused."""
    if isinstance(time.dtype, pd.CategoricalDtype) and time.cat.ordered:
        return time.cat.categories.get_indexer(values).argsort()
    if values.dtype.kind in "biuf" or isinstance(values, pd.PeriodIndex) or len(values) == 1:
        return values.argsort()
    if (months := _as_months(values, _MONTH_FORMATS)) is not None:
        return months.argsort()
    parts = [re.split(r"(\d+)", spelling(value).casefold()) for value in values]
    if len({tuple(part[::2]) for part in parts}) > 1:
        raise InputError(
            f"time holds {listing(values, 4)}, whose order cannot be told. "
            "Give dates, numbers, or names that differ only in their numbers, such as 2025-W07."
        )
    # A year outranks what stands before it, as in "Q4 2024".
    is_year = [all(len(part[at]) == 4 for part in parts) for at in range(1, len(parts[0]), 2)]
    ranked = np.argsort(np.logical_not(is_year), kind="stable")
    keys = [[int(part[1 + 2 * at]) for at in ranked] for part in parts]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))

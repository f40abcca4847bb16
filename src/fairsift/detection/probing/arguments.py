"""The library's `controls`, `time` and `baseline`, checked and put with the encoded rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools
from fairsift.data.groups import sensitive_columns
from fairsift.data.labels import Labels, encode_labels
from fairsift.data.outcomes import Outcomes, as_counts
from fairsift.data.values import as_column, as_table, check_aligned, factorize
from fairsift.detection.probing.windows import check_every
from fairsift.errors import InputError


@dataclass(frozen=True)
class Extras:
    controls: pd.DataFrame | None
    time: pd.Series | None
    every: str | None
    y_true: Any  # with a stand-in where there is none yet, so that it can be encoded
    is_pending: Bools | None

    @classmethod
    def of(
        cls, controls: Any, time: Any, every: str | None, y_true: Any, y_pred: Any, y_score: Any, groups: Any
    ) -> "Extras":
        """Their rows must pair with those of the other arguments."""
        check_every(every, has_time=time is not None)
        if controls is None and time is None:
            return cls(None, None, None, y_true, None)
        table, times = as_controls(controls), as_time(time)
        given = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score, "time": time}
        columns = {name: as_column(column, name) for name, column in given.items() if column is not None}
        has_index = isinstance(controls, pd.DataFrame | pd.Series) or _holds_series(controls)
        sensitive_columns(groups, **columns, controls=table if table is None or has_index else table.index)
        is_pending = None if time is None or y_true is None else factorize(columns["y_true"])[0] < 0
        if is_pending is None or not is_pending.any():
            return cls(table, times, every, y_true, None)
        if is_pending.all():
            return cls(table, times, every, None, None)
        filled = columns["y_true"].copy()
        filled[is_pending] = np.asarray(filled)[is_pending.argmin()]
        return cls(table, times, every, filled, is_pending)

    def for_dataset(self) -> dict[str, Any]:
        """The fields of a `Dataset`, in which every row has its true outcome."""
        controls, time = (None if rows is None else rows.reset_index(drop=True) for rows in (self.controls, self.time))
        return {"controls": controls, "time": time, "every": self.every}

    def added_to(
        self, outcomes: Outcomes, counts: Any, features: pd.DataFrame | None
    ) -> tuple[Outcomes, pd.DataFrame | None]:
        """The rows that have a true outcome, with the others as their `pending`, and those rows' features."""
        if self.controls is None and self.time is None:
            return outcomes, features
        people = as_counts(counts)
        controls, time, is_pending = (
            column if column is None or people is None else column[people > 0]
            for column in (self.controls, self.time, self.is_pending)
        )
        outcomes = replace(outcomes, controls=controls, time=time, every=self.every)
        if is_pending is None:
            return outcomes, features
        pending = replace(outcomes.take(np.flatnonzero(is_pending)), y_true=None)
        if is_pending.all():
            return pending, features
        labelled = replace(outcomes.take(np.flatnonzero(~is_pending)), pending=pending)
        return labelled, None if features is None else features[~is_pending]


def encode_baseline(baseline: Any, y_pred: Any, labels: Labels, counts: Any) -> Bools:
    if y_pred is None:
        raise InputError("baseline is compared with y_pred, which is None. Give the new model's decisions too.")
    column, people = as_column(baseline, "baseline"), as_counts(counts)
    check_aligned(y_pred=as_column(y_pred, "y_pred"), baseline=column)
    known = [label for label in (labels.favorable, labels.unfavorable) if label is not None]
    columns = {"baseline": column if people is None else column[people > 0], "the rest of the audit": known}
    return encode_labels(columns, labels.favorable)[0][0]


def as_controls(controls: Any) -> pd.DataFrame | None:
    """A table, from a table, a dict of columns or one column. A pandas index is kept, so that it can be checked."""
    if controls is None:
        return None
    if isinstance(controls, str) or not hasattr(controls, "__len__"):
        raise InputError(f"controls is {controls!r}. Give the columns themselves, such as df[['income', 'debt']].")
    if isinstance(controls, list | tuple) and all(isinstance(column, pd.Series) for column in controls):
        controls = {column.name or f"control {at}": column for at, column in enumerate(controls)}
    table = as_table(controls)
    if table.columns.empty:
        raise InputError("controls has no columns. Give at least one, such as df[['income']], or leave it out.")
    return table.rename(columns=lambda name: f"control {name}" if name.isdigit() else name)


def as_time(time: Any) -> pd.Series | None:
    return None if time is None else pd.Series(as_column(time, "time"))


def _holds_series(columns: object) -> bool:
    members = columns.values() if isinstance(columns, dict) else columns if isinstance(columns, list | tuple) else ()
    return any(isinstance(member, pd.Series) for member in members)

"""Counts by window and group, and the windows in which an alarm is on.

Whatever decides an alarm rests on that window and earlier ones alone, so new rows never change the past.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Counts, Floats, Ints
from fairsift.data.groups import Attribute
from fairsift.data.labels import label_key
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import count_groups
from fairsift.detection.probing.evidence import is_alarming, log_gains
from fairsift.detection.probing.windows import as_windows
from fairsift.detection.stories import story_of
from fairsift.errors import InputError
from fairsift.metrics import TN, TP, Metric
from fairsift.metrics.bounds import Bounds
from fairsift.metrics.rates import total
from fairsift.metrics.significance import effective_rows

_OPENING_ROWS = 100  # the first windows with as many rows fix the default reference, and no alarm comes sooner
_LATE_SHARE = 0.2  # of the risk of a false alarm, kept for groups that first appear after the opening
_MOST_CELLS = 50_000  # windows times groups


@dataclass(frozen=True, eq=False)
class Timeline:
    """One attribute's counts, each shaped (3, window, group, 4): people, summed weights and summed squares."""

    name: str
    groups: tuple[str, ...]
    given_reference: int | None
    unknown: tuple[int, ...]
    labelled: Counts  # the rows that have a true outcome
    everyone: Counts  # with those that have none yet. Every decision is counted as right

    def counts_for(self, metric: Metric) -> Counts:
        return self.labelled if metric.needs_labels else self.everyone

    @cached_property
    def sizes(self) -> Ints:
        """Shaped (window, group)."""
        return total(self.everyone[0]).astype(np.int64)

    @cached_property
    def known(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.groups)), self.unknown)

    @cached_property
    def opening(self) -> int:
        """The first window in which an alarm can be raised."""
        return int(np.searchsorted(self.sizes[:, self.known].sum(axis=1).cumsum(), _OPENING_ROWS))

    @cached_property
    def reference(self) -> int:
        if self.given_reference is not None:
            return self.given_reference
        sizes = self.sizes[: self.opening + 1].sum(axis=0)
        return int(np.where(np.isin(np.arange(len(sizes)), self.unknown), -1, sizes).argmax())

    @cached_property
    def judged(self) -> Ints:
        return self.known[(self.known != self.reference) & self.sizes[:, self.known].any(axis=0)]

    def alarms(self, metrics: Sequence[Metric], tolerances: Bounds, risk: float) -> Bools:
        """Shaped (window, group, metric, 2): whether the evidence says below the tolerance, and above it."""
        alarming = np.zeros((*self.sizes.shape, len(metrics), 2), dtype=bool)
        weights = np.array([story_of(metric).weight for metric in metrics])
        risks = risk / 2 * np.outer(weights / weights.sum(), self._risk_shares())
        pairs = np.array([self.judged, np.full(len(self.judged), self.reference)])
        for position, metric in enumerate(metrics):
            (rate,), (_, counts, squares) = metric.rates, self.counts_for(metric)
            shares, rows = (
                np.moveaxis(x[:, pairs], 1, 0) for x in (rate(counts), effective_rows(rate, counts, squares))
            )
            for side, bound in enumerate(tolerances[metric.name]):
                if not np.isfinite(bound) or (metric.is_ratio and bound <= 0):
                    continue
                # Below the lower bound is the reference above the group, so the two change places.
                turn = 1 if side else -1
                scale, margin = (bound**turn, 0.0) if metric.is_ratio else (1.0, turn * bound)
                gains = log_gains(shares[::turn], rows[::turn], scale, margin)
                alarming[:, self.judged, position, side] = is_alarming(gains, risks[position])
        alarming[: self.opening] = False
        return alarming

    def _risk_shares(self) -> Floats:
        """The opening's groups share most. Each later arrival gets less than the one before, so the sum stays 1."""
        arrivals = np.maximum((self.sizes[:, self.judged] > 0).argmax(axis=0), self.opening)
        waves, wave, together = np.unique(arrivals, return_inverse=True, return_counts=True)
        lateness = np.cumsum(waves > self.opening)
        shares = np.where(lateness, _LATE_SHARE / np.maximum(lateness * (lateness + 1), 1), 1 - _LATE_SHARE)
        return (shares / together)[wave]


def count_windows(outcomes: Outcomes) -> tuple[list[Any], list[Timeline], int]:
    """The windows' names, each attribute's timeline, and the number of people who have no time."""
    parts = [outcomes, *([outcomes.pending] if outcomes.pending else [])]
    codes, names = as_windows(pd.concat([part.time for part in parts], ignore_index=True), outcomes.every)
    by_part = np.split(codes, [len(outcomes.y_pred)])[: len(parts)]
    timelines = [_timeline(parts, by_part, len(names), at) for at in range(len(outcomes.attributes))]
    people = sum(len(part.y_pred) if part.frequencies is None else part.frequencies.sum() for part in parts)
    return names, timelines, int(people - timelines[0].sizes.sum())


def _timeline(parts: Sequence[Outcomes], windows: Sequence[Ints], n_windows: int, position: int) -> Timeline:
    attributes = [part.attributes[position] for part in parts]
    spelled = {label_key(group): group for attribute in reversed(attributes) for group in attribute.groups}
    # In an order that does not depend on which rows have their true outcome yet.
    keys = sorted(spelled)
    if n_windows * len(keys) > _MOST_CELLS:
        raise InputError(
            f"{n_windows:,} windows of {len(keys):,} groups by {attributes[0].name!r} are over the limit of "
            f"{_MOST_CELLS:,} together. Make the windows longer with every, or merge some groups."
        )
    places = [np.searchsorted(keys, [label_key(group) for group in attribute.groups]) for attribute in attributes]
    counted = [
        _count(part, attribute, place[attribute.codes], window, (n_windows, len(keys)))
        for part, attribute, place, window in zip(parts, attributes, places, windows, strict=True)
    ]
    first = attributes[0]
    reference = int(places[0][first.reference]) if first.reference_given else None
    unknown = {int(place[code]) for a, place in zip(attributes, places, strict=True) for code in a.unknown}
    groups = tuple(spelled[key] for key in keys)
    labelled = counted[0] * (parts[0].y_true is not None)
    everyone = np.zeros_like(labelled)
    everyone[..., [TP, TN]] = np.sum(counted, axis=0).reshape(3, n_windows, len(keys), 2, 2).sum(axis=-1)
    return Timeline(first.name, groups, reference, tuple(unknown - {reference}), labelled, everyone)


def _count(outcomes: Outcomes, attribute: Attribute, groups: Ints, windows: Ints, shape: tuple[int, int]) -> Counts:
    """Each window's group is counted as a group of its own. Rows with no time go to a window that is dropped."""
    cells = ("",) * ((shape[0] + 1) * shape[1])
    counted = count_groups(outcomes, replace(attribute, groups=cells, codes=(windows + 1) * shape[1] + groups))
    return np.array([counted.rows, counted.counts, counted.squares], dtype=float)[:, shape[1] :].reshape(3, *shape, 4)

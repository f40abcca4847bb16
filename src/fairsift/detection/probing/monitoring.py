"""Each window's gaps with their intervals, and the alarms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.common.seeds import stream
from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.gate import Breach
from fairsift.detection.measured import Measured
from fairsift.detection.probing.timeline import Timeline
from fairsift.metrics import Metric
from fairsift.metrics.intervals import draw_counts, metric_interval
from fairsift.metrics.rates import total

ALARM_CHECK = "the alarm over time"
OVER_TIME_COLUMNS = [
    *("window", "attribute", "group", "metric", "value", "low", "high", "alarm"),
    *("reference", "n", "n_reference"),
]
_Sides = tuple[Floats, Floats, Floats, Floats]  # the groups' counts, the reference's, and the draws of each


@dataclass(frozen=True)
class Alarm(Breach):
    """A gap that is clearly beyond its tolerance. The value is that of the window in which the alarm was raised.

    Attributes:
        window: Where it was first raised.
        last_window: The latest in which it sounded.
        is_on: Whether the evidence still stands after the latest window.
        reference: The group that it compares with.
    """

    window: Any = field(kw_only=True)
    last_window: Any = field(kw_only=True)
    is_on: bool = field(kw_only=True)
    reference: str = field(kw_only=True)

    @property
    def check(self) -> str:
        return ALARM_CHECK

    def __str__(self) -> str:
        state = "still on" if self.is_on else f"last on in window {self.last_window}"
        return f"Alarm in window {self.window} ({state}), against {self.reference}: {super().__str__()}"


def monitor(
    audit: Measured, timeline: Timeline, windows: Sequence[Any], followed: Sequence[Metric]
) -> tuple[pd.DataFrame, list[Alarm]]:
    """One attribute's table and alarms. The attributes share the risk of a false alarm equally."""
    metrics = [m for m in dict.fromkeys([*audit.audited, *followed]) if audit.has_labels or not m.needs_labels]
    figures, sizes = _figures(audit, timeline, metrics)
    evidence = timeline.alarms(followed, audit.tolerances, (1 - audit.confidence) / len(audit.attributes))
    sounding, alarms = np.zeros(figures.shape[1:], dtype=bool), []
    for position, metric in enumerate(followed):
        if metric not in metrics:
            continue
        at, bounds = metrics.index(metric), audit.tolerances[metric.name]
        # A ratio is undefined where the reference's rate is 0, and is then beyond any upper bound.
        values, differences = figures[0, ..., at], _differences(timeline, metric)
        is_above = (values > bounds[1]) | (np.isnan(values) & (differences > 0))
        by_side = evidence[:, :, position] & np.stack([values < bounds[0], is_above], axis=-1)
        sounding[..., at] = by_side.any(axis=-1)
        for group, side in np.argwhere(by_side.any(axis=0)).tolist():
            first, last = np.flatnonzero(by_side[:, group, side])[[0, -1]]
            value, low, high = figures[:, first, group, at].tolist()
            alarms.append(
                Alarm(
                    *(timeline.name, timeline.groups[group], metric.name, value, *bounds),
                    reason="the reference group's rate is 0" if np.isnan(value) else None,
                    interval=(low, high),
                    is_private=bool(sizes[first, [group, timeline.reference], at].min() < FEWEST_SHOWN),
                    window=windows[first],
                    last_window=windows[last],
                    is_on=bool(evidence[-1, group, position, side]),
                    reference=timeline.groups[timeline.reference],
                )
            )
    return _table(timeline, windows, metrics, figures, sounding, sizes), alarms


def _table(
    timeline: Timeline, windows: Sequence[Any], metrics: Sequence[Metric], figures: Floats, sounding: Bools, sizes: Ints
) -> pd.DataFrame:
    """A group has rows from the window in which it first appears. The index is the window's position."""
    has_arrived = timeline.sizes.cumsum(axis=0) > 0
    has_arrived[:, timeline.reference] = False
    window, group, at = np.nonzero(np.broadcast_to(has_arrived[..., None], sounding.shape))
    columns = (
        *(pd.Index(windows)[window], timeline.name, pd.Index(timeline.groups)[group]),
        *(
            pd.Index([metric.name for metric in metrics])[at],
            *figures[:, window, group, at],
            sounding[window, group, at],
        ),
        *(timeline.groups[timeline.reference], sizes[window, group, at], sizes[window, timeline.reference, at]),
    )
    return pd.DataFrame(dict(zip(OVER_TIME_COLUMNS, columns, strict=True)), index=window)


def _differences(timeline: Timeline, metric: Metric) -> Floats:
    rates = metric.rates[0](timeline.counts_for(metric)[1])
    return rates - rates[:, [timeline.reference]]


def _figures(audit: Measured, timeline: Timeline, metrics: Sequence[Metric]) -> tuple[Floats, Ints]:
    """Values and interval ends shaped (3, window, group, metric), and the people behind each."""
    figures = np.full((3, *timeline.sizes.shape, len(metrics)), np.nan)
    sizes = np.stack([total(timeline.counts_for(metric)[0]) for metric in metrics], axis=-1).astype(np.int64)
    for needs_labels in (False, True):
        chosen = [at for at, metric in enumerate(metrics) if metric.needs_labels == needs_labels]
        counted = timeline.labelled if needs_labels else timeline.everyone
        for window, groups, sides in _draws(audit, counted, timeline.reference) if chosen else ():
            for at in chosen:
                figures[:, window, groups, at] = metric_interval(metrics[at], *sides, audit.confidence)
    return figures, sizes


def _draws(audit: Measured, counted: Floats, reference: int) -> Iterator[tuple[int, Ints, _Sides]]:
    """Each window has a random stream of its own, so its intervals do not change as others are added."""
    for window, (counts, squares) in enumerate(zip(counted[1], counted[2], strict=True)):
        present = np.flatnonzero(total(counts))
        groups = present[present != reference]
        if len(groups) and reference in present:
            rng, both = stream(audit.resampler.seed, "windows", window), np.append(groups, reference)
            draws = draw_counts(counts[both], squares[both], audit.resampler.n_resamples, rng)
            yield window, groups, (counts[groups], counts[reference], draws[:-1], draws[-1:])

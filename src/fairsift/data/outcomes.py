"""Decisions and true outcomes by group, encoded: all that an audit needs."""

from dataclasses import dataclass

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.groups import Attribute
from fairsift.data.labels import Labels


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    y_true: Bools | None
    y_pred: Bools
    attributes: tuple[Attribute, ...]
    labels: Labels
    scores: Floats | None = None  # higher is more favourable; NaN if a row has none
    weights: Floats | None = None
    # In a tally, an entry stands for several rows: their number, and their summed squared weights.
    frequencies: Ints | None = None
    squares: Floats | None = None

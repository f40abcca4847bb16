"""Two models' decisions on the same people. Comparing them in pairs cancels most of the noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairsift.common.arrays import Bools, Counts, Floats
from fairsift.common.seeds import stream
from fairsift.data.groups import Attribute
from fairsift.data.outcomes import Outcomes
from fairsift.detection.counting import GroupCounts, count_groups
from fairsift.detection.tables import Resampler
from fairsift.metrics.intervals import draw_counts

# Who accepts a row. These are confusion counts in which the earlier decision plays the truth.
BOTH, ONLY_AFTER, ONLY_BEFORE, NEITHER = range(4)


@dataclass(frozen=True)
class Paired:
    """One attribute's rows by true outcome (favourable first) and group, and by which model accepts them."""

    cells: GroupCounts

    @classmethod
    def of(cls, before: Outcomes, after: Bools, attribute: Attribute) -> "Paired":
        y_true = np.ones(len(after), dtype=bool) if before.y_true is None else before.y_true
        codes = attribute.codes + ~y_true * len(attribute.groups)
        by_outcome = replace(attribute, groups=attribute.groups * 2, codes=codes)
        return cls(count_groups(replace(before, y_true=before.y_pred, y_pred=after), by_outcome))

    @property
    def people(self) -> Counts:
        """Shaped (group, 4)."""
        return self.cells.rows.reshape(2, -1, 4).sum(axis=0)

    def counts(self) -> tuple[Floats, Floats]:
        """The confusion counts before and after. Each is shaped (group, 4)."""
        return _before_and_after(self.cells.counts)

    def draws(self, resampler: Resampler) -> tuple[Floats, Floats]:
        """Plausible confusion counts before and after, drawn together. Each is shaped (draw, group, 4)."""
        rng = stream(resampler.seed, "paired intervals")
        return _before_and_after(draw_counts(self.cells.counts, self.cells.squares, resampler.n_resamples, rng))


def _before_and_after(cells: Counts) -> tuple[Floats, Floats]:
    by_outcome = cells.reshape(2, -1, *cells.shape[1:])
    return _confusion(by_outcome, [BOTH, ONLY_BEFORE]), _confusion(by_outcome, [BOTH, ONLY_AFTER])


def _confusion(by_outcome: Floats, accepting: Sequence[int]) -> Floats:
    accepted = by_outcome[..., accepting].sum(axis=-1)
    return np.concatenate([accepted, by_outcome.sum(axis=-1) - accepted]).T

"""The gap in a rate at every cut-off, with a band that holds at all of them at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairsift.common.arrays import Floats, Ints
from fairsift.detection.probing.rows import Masses


@dataclass(frozen=True, eq=False)
class Ranked:
    """Some people's distinct scores, lowest first, and the share who reach each."""

    scores: Floats
    reaching: Floats  # with a last 0, for a cut-off above them all
    rows: float  # as many unweighted rows would pin the shares down as well

    @classmethod
    def of(cls, scores: Floats, masses: Masses) -> "Ranked":
        """`scores` must be in order."""
        starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
        weights, squares = (np.append(x[::-1].cumsum()[::-1][starts], 0) for x in (masses.weights, masses.squares))
        shares = weights / weights[0]
        # Kish's figure, or less if the heavy rows lean to one end of the scores.
        variance = ((1 - shares) ** 2 * squares + shares**2 * (squares[0] - squares)).max()
        return cls(scores[starts], shares, weights[0] ** 2 / max(squares[0], 4 * variance))

    def at(self, cut_offs: Floats) -> Floats:
        return self.reaching[np.searchsorted(self.scores, cut_offs)]


@dataclass(frozen=True, eq=False)
class Curve:
    group: Ranked
    reference: Ranked

    def at(self, cut_offs: Floats) -> Floats:
        return self.group.at(cut_offs) - self.reference.at(cut_offs)

    @cached_property
    def widest(self) -> float:
        """The cut-off with the largest gap, of all that there are. Its size is Kolmogorov and Smirnov's statistic."""
        # Between two of the group's scores only the reference's share moves, so the extremes lie next to them.
        above: Ints = np.searchsorted(self.reference.scores, self.group.scores, side="right")
        nexts = np.append(self.reference.scores, np.inf)[above], np.append(self.group.scores[1:], np.inf)
        cut_offs = np.column_stack([self.group.scores, np.minimum(*nexts)]).ravel()
        return float(cut_offs[np.abs(self.at(cut_offs)).argmax()])

    def reach(self, risk: float) -> float:
        """Half the band's width, from the inequality of Dvoretzky, Kiefer and Wolfowitz."""
        return float(np.sqrt(np.log(2 / risk) / 2 * (1 / self.group.rows + 1 / self.reference.rows)))

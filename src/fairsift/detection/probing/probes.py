"""What an audit keeps so that it can answer the further questions, each only when it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairsift.data.outcomes import Outcomes
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.detection.probing.adjusted import AdjustedGaps
from fairsift.detection.probing.adjusting import adjusted_gaps, control_proxies
from fairsift.detection.probing.over_time import OverTime
from fairsift.detection.probing.propensity import Control
from fairsift.detection.probing.rows import Masses
from fairsift.detection.probing.score_curves import ScoreCurves
from fairsift.detection.probing.score_tables import ScoreTables
from fairsift.detection.probing.windows import check_every
from fairsift.errors import InputError
from fairsift.metrics import Metric


@dataclass(frozen=True)
class Probes:
    """Rows are None where their question cannot be asked, so a plain audit holds none."""

    followed: Sequence[Metric]
    controlled: Outcomes | None
    timed: Outcomes | None
    scored: Outcomes | None  # the lowest score first, and rows with none last
    paired: Outcomes | None  # with a baseline's decisions

    @classmethod
    def of(cls, outcomes: Outcomes, sample: Outcomes | None, followed: Sequence[Metric]) -> "Probes":
        """`sample` has what a tally cannot hold: scores, or controls with many values."""
        check_every(outcomes.every, has_time=outcomes.time is not None)
        if outcomes.time is not None and outcomes.is_cut_at_median:
            raise InputError(
                "An audit over time needs decisions, and there are only scores. Give the decisions, or a threshold."
            )
        sources = [rows for rows in (outcomes, sample) if rows is not None]
        controlled = next((rows for rows in sources if rows.controls is not None), None)
        # Sorted once, so that all later work on the scores reads memory in order.
        scored = next((rows.take(rows.scores.argsort()) for rows in sources if rows.scores is not None), None)
        timed, paired = (None if part is None else outcomes for part in (outcomes.time, outcomes.baseline))
        return cls(followed, controlled, timed, scored, paired)

    @property
    def n_pending(self) -> int:
        """The people who have no true outcome yet."""
        pending = self.timed and self.timed.pending
        return int(Masses.of(pending).people.sum()) if pending else 0

    def adjust(self, audit: Measured, gaps: Sequence[Gap]) -> AdjustedGaps | None:
        if (rows := self.controlled) is None or rows.controls is None:
            return None
        metrics = [metric for metric in self.followed if audit.has_labels or not metric.needs_labels]
        tables = adjusted_gaps(audit, rows, metrics), control_proxies(audit, rows)
        varied = [str(name) for name, column in rows.controls.items() if Control.of(column).is_too_varied]
        return AdjustedGaps(audit, gaps, tuple(rows.controls), *tables, varied)

    def monitor(self, audit: Measured, gaps: Sequence[Gap], watched: Sequence[str]) -> OverTime | None:
        if self.timed is None:
            return None
        return OverTime.of(audit, self.timed, self.followed, watched, has_gap=bool(gaps))

    def cut(self, audit: Measured, gaps: Sequence[Gap], roc: pd.DataFrame) -> ScoreCurves | None:
        if self.scored is None:
            return None
        return ScoreCurves(ScoreTables(audit, self.scored), roc, gaps[0].attribute.name if gaps else None)

"""Reject option classification (Kamiran, Karim and Zhang, 2012)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.errors import InputError
from fairsift.mitigation.base import Span, TrainingRows
from fairsift.mitigation.rules import MeanScore, Rule
from fairsift.mitigation.scoring import HeldOutScores, PostProcessor


@dataclass(frozen=True, eq=False)
class DoubtRule(Rule):
    scorer: MeanScore
    thetas: Floats  # by slot
    is_deprived: Bools

    def score(self, X: Any, slots: Ints) -> Floats:
        shift = (self.thetas[slots] - 0.5).clip(min=0)
        return self.scorer(X) + np.where(self.is_deprived[slots], shift, -shift)

    def decide(self, X: Any, slots: Ints) -> Bools:
        return self.apply(self.scorer(X), slots)

    def apply(self, scores: Floats, slots: Ints) -> Bools:
        in_doubt = 0.5 + np.abs(scores - 0.5) <= self.thetas[slots]
        return np.where(in_doubt, self.is_deprived[slots], scores > 0.5)


class RejectOption(PostProcessor):
    """Where max(p, 1 - p) <= theta, the deprived get the favourable label and the favoured get the other.

    Who is deprived is measured, not assumed: the groups accepted less often than everyone is. Theta is the
    least that closes the parity gap between the two sides on held-out scores. With more than two groups,
    each then gets the theta that brings it to the rate at which the sides met.

    Args:
        estimator: A classifier, or a list of them to average, each weighted by its held-out accuracy.
        tolerance: A gap of this size is close enough.
        prefit: The estimator is already fitted, and the rows given to `fit` are ones that it never saw.
        cv: The number of folds.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.
        n_jobs: Worker processes for the folds.

    Attributes:
        theta_: Each group's theta.
        deprived_: The groups that get the favourable label when in doubt.
        feasible_: Whether it did what was asked. `notes_` says what else to know.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import RejectOption
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = RejectOption(LogisticRegression(), pos_label="approved").fit(X, y, sensitive_features=sex)
        >>> fair.deprived_
        ['female']
        >>> approved = fair.predict(X, sensitive_features=sex) == "approved"
        >>> bool(abs(approved[sex == "female"].mean() - approved[sex == "male"].mean()) < 0.03)
        True
    """

    name = "reject_option"
    title = "deciding doubtful cases by group"
    search_space: ClassVar = {"tolerance": Span(0.0, 0.4)}

    def __init__(
        self,
        estimator: Any,
        *,
        tolerance: float = 0.0,
        prefit: bool = False,
        cv: int = 5,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.tolerance = tolerance
        self.prefit = prefit
        self.cv = cv
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        self._require_number("tolerance", 0, 1)
        if isinstance(self.estimator, list | tuple) and not self.estimator:
            raise InputError("estimator is an empty list. Give at least one classifier.")

    def _fit(self, rows: TrainingRows) -> None:
        held_out = self._ensemble(rows)
        scores, weights = held_out.scores, rows.weights_or_ones
        margins = np.unique(np.append(np.abs(scores - 0.5), 0.5))
        # The first theta changes nothing. The others lie midway between scores, safe from rounding.
        thetas = np.concatenate([[0], 0.5 + (margins[:-1] + margins[1:]) / 2, [1]])

        def rate(who: Any, is_deprived: bool) -> Floats:
            """The selection rate of some rows at every theta."""
            accepted, share = scores[who] > 0.5, weights[who] / weights[who].sum()
            turned = accepted != is_deprived
            turns_at = np.searchsorted(thetas, 0.5 + np.abs(scores[who][turned] - 0.5))
            change = np.bincount(turns_at, share[turned], len(thetas)).cumsum()
            return share[accepted].sum() + (change if is_deprived else -change)

        members = rows.members()
        plain = np.array([np.average(scores[who] > 0.5, weights=weights[who]) for who in members])
        deprived = plain < np.average(plain, weights=[weights[who].sum() for who in members]) - 1e-12
        chosen = np.zeros(rows.n_slots, dtype=int)
        if deprived.any():
            raised, lowered = (rate((rows.slots >= 0) & (deprived[rows.slots] == side), side) for side in (True, False))
            chosen[:] = meeting = self._first_close(raised - lowered, self.tolerance)
            if rows.n_slots > 2:
                target = (raised[meeting] + lowered[meeting]) / 2
                deprived = plain < target
                for slot, who in enumerate(members):
                    chosen[slot] = self._first_close(rate(who, deprived[slot]) - target, self.tolerance / 2)
        self.rule_ = rule = DoubtRule(held_out.scorer, thetas[chosen], deprived)
        slots = self.groups_.slot_of.items()
        self.theta_ = {group: max(0.5, float(rule.thetas[slot])) for group, slot in slots}
        self.deprived_ = [group for group, slot in slots if deprived[slot]]

        decided = rule.apply(scores, rows.slots)
        gap = np.ptp([np.average(decided[who], weights=weights[who]) for who in members])
        if gap > self.tolerance + max(0.05, 1 / min(map(len, members))):
            self._fall_short(
                f"Infeasible: the scores are too coarse for any theta to close the gap; {gap:.3f} remains."
            )

    @staticmethod
    def _first_close(gaps: Floats, tolerance: float) -> int:
        return int(np.maximum(np.abs(gaps), tolerance).round(12).argmin())

    def _ensemble(self, rows: TrainingRows) -> HeldOutScores:
        if not isinstance(self.estimator, list | tuple):
            return self._held_out_scores(self.estimator, rows)
        parts = [self._held_out_scores(estimator, rows) for estimator in self.estimator]
        accuracies = np.array([np.average((part.scores > 0.5) == rows.y, weights=rows.weights) for part in parts])
        shares = accuracies / accuracies.sum()
        models = tuple(model for part in parts for model in part.scorer.models)
        weights = (weight * share for part, share in zip(parts, shares, strict=True) for weight in part.scorer.weights)
        return HeldOutScores(MeanScore(models, tuple(map(float, weights))), shares @ [part.scores for part in parts])

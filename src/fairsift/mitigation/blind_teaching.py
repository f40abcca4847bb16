"""Teaching a blind rule to the user's estimator, and correcting for how far the estimator drifts from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairsift.common.arrays import Bools, Floats
from fairsift.metrics.bounds import Bounds
from fairsift.mitigation.blind_chances import as_matrix, outcome_and_group_chances
from fairsift.mitigation.blind_folds import Folds, HeldOut
from fairsift.mitigation.blind_limits import Limits
from fairsift.mitigation.blind_rule import BlindRule
from fairsift.models import Model

# Accuracy rewards a nearly constant rule where an outcome is rare, so the rarer decision may shrink only this far.
_RARER_DECISION_KEPT = 0.75


@dataclass(frozen=True, eq=False)
class Teacher:
    """Its arrays have an entry for each limit on fairness. The rule has one more limit, on the rarer decision."""

    folds: Folds
    plain: HeldOut
    rule: BlindRule

    @classmethod
    def of(cls, folds: Folds, plain: HeldOut, bounds: Bounds) -> "Teacher":
        """`plain` is the estimator as trained on the true outcomes. The rule reads just what it reads."""
        rows, weights, judged = folds.rows, folds.rows.weights_or_ones, folds.judged
        matrix = as_matrix(_as_classifier_sees(plain.models[0], folds.features(plain.recipe)))
        groups, counted = rows.slots.clip(min=0), weights * (rows.slots >= 0)
        cells = 2 * groups + rows.y
        outcomes, membership = outcome_and_group_chances(
            matrix, (rows.y.astype(np.intp), weights), (groups, counted), folds.of_row, folds.n_jobs
        )
        favorable = outcomes[..., 1]

        # The cut-off accepts as many as the plain model does, so that its class weights or threshold still count.
        share = np.average(plain.decided, weights=weights[judged])
        held_out = favorable[folds.of_row[judged], judged]
        cut_off = float(np.quantile(held_out, 1 - share, weights=weights[judged], method="inverted_cdf"))
        limits = Limits.of(bounds, np.bincount(cells, counted, 2 * membership.shape[-1]) / counted.sum())
        guarded = limits.keeping_rarer_decision(share, _RARER_DECISION_KEPT)
        return cls(folds, plain, BlindRule(favorable, membership, folds.of_row, cells, counted, cut_off, guarded))

    @property
    def widths(self) -> Floats:
        return self.rule.limits.width[:-1]

    @property
    def errors(self) -> Floats:
        return self.rule.errors[:-1]

    @property
    def careful_target(self) -> Floats:
        """A standard error inside each limit, since a model on the very edge misses it on new rows half the time."""
        return -np.minimum(self.widths, self.errors)

    @cached_property
    def plain_excess(self) -> Floats:
        """How far the plain model is past each limit, on rows that it did not see."""
        rule = self.rule
        return (rule.limits.excess(rule.accepted(rule.free)) + self._drift(self.plain, rule.free))[:-1]

    def teach(self, target: Floats, allowed: Floats | float, most_rounds: int) -> tuple[HeldOut, Floats]:
        """The best of some rounds, with its excess on rows that it did not see.

        Args:
            target: The excess to aim at.
            allowed: The excess that will do.
            most_rounds: Each costs a fit for every judged fold.
        """
        rule, rounds = self.rule, []
        drift: Floats = np.zeros(len(target) + 1)
        for _ in range(most_rounds):
            prices = rule.prices(rule.limits.room + np.append(target, 0) - drift)
            (tried,) = self.folds.try_out([replace(self.plain.recipe, margins=rule.margins(prices))])
            decided = rule.held_out(prices)
            earlier, drift = drift, self._drift(tried, decided)
            excess = (rule.limits.excess(rule.accepted(decided)) + drift)[:-1]
            short = ((excess - allowed) / self.errors).max(initial=0)
            too_far = ((target - excess) / self.errors)[prices[:-1] > 0].max(initial=0)
            rounds.append((short, too_far, tried, excess))
            has_settled = (np.abs(drift - earlier) / rule.errors)[:-1].max(initial=0) < 0.25
            if has_settled or (short <= 0 and too_far <= 1):
                break
        return min(rounds, key=lambda result: result[:2])[2:]

    def _drift(self, tried: HeldOut, decided: Bools) -> Floats:
        """A model's excess less the rule's. The rule is known on all the rows, but the model on the judged ones."""
        rule, judged = self.rule, self.folds.judged
        drift = rule.limits.slopes @ (rule.accepted(tried.decided, judged) - rule.accepted(decided[judged], judged))
        # Shrunk by its noise, which a correction would only chase.
        noise = rule.limits.slopes**2 @ rule.squares(tried.decided != decided[judged], judged)
        return drift * np.maximum(0, 1 - noise / np.maximum(drift**2, 1e-18))


def _as_classifier_sees(model: Model, X: Any) -> Any:
    """After a Pipeline's own steps, which may pick columns or read text."""
    estimator, X = model.estimator, model.inputs(X)
    while True:
        estimator = getattr(estimator, "best_estimator_", estimator)
        if not hasattr(estimator, "steps"):
            return X
        *steps, estimator = (step for _, step in estimator.steps)
        for step in steps:
            X = step.transform(X) if hasattr(step, "transform") else X

"""Calibrated equalized odds (Pleiss, Raghavan, Wu, Kleinberg and Weinberger, 2017)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fairsift.common.arrays import Counts, Floats, Ints
from fairsift.errors import listing
from fairsift.metrics.rates import base_rate, error_rate, false_negative_rate, false_positive_rate
from fairsift.mitigation.base import TrainingRows
from fairsift.mitigation.lottery import RowLottery
from fairsift.mitigation.rules import MeanScore, Rule
from fairsift.mitigation.scoring import PostProcessor

# On counts in which a score of 0.7 is 0.7 of an acceptance, these are the paper's generalised rates.
_COSTS = {"weighted": error_rate, "fnr": false_negative_rate, "fpr": false_positive_rate}
_AIMS = {
    "weighted": "average_abs_odds_difference",
    "fnr": "false_negative_rate_difference",
    "fpr": "false_positive_rate_difference",
}


@dataclass(frozen=True, eq=False)
class MixingRule(Rule):
    scorer: MeanScore
    lottery: RowLottery
    mixing_rates: Floats  # by slot
    base_rates: Floats

    def score(self, X: Any, slots: Ints) -> Floats:
        return np.where(self.lottery(X) < self.mixing_rates[slots], self.base_rates[slots], self.scorer(X))


class CalibratedEqualizedOdds(PostProcessor):
    """Raise each group's cost to the highest group's, by giving some of its rows its base rate as their score.

    That keeps calibrated scores calibrated. It equalises by levelling down, and no group gains.

    Args:
        estimator: A classifier or Pipeline. `cv` copies are fitted, and their mean score decides.
        cost: The generalised false negative rate ("fnr"), false positive rate ("fpr"), or both, each
            weighted by the share of rows that it applies to ("weighted").
        prefit: The estimator is already fitted, and the rows given to `fit` are ones that it never saw.
        cv: The number of folds.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.
        n_jobs: Worker processes for the folds.

    Attributes:
        mixing_rates_: The share of each group that gets the base rate. It is no class probability.
        feasible_: False if a group cannot reach the highest cost. It then gets as near as it can.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import CalibratedEqualizedOdds
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = CalibratedEqualizedOdds(LogisticRegression(), cost="fnr", pos_label="approved")
        >>> fair.fit(X, y, sensitive_features=sex).mixing_rates_["female"]
        0.0
    """

    __metadata_request__predict_proba: ClassVar[dict[str, bool]] = {"sensitive_features": True}

    name = "calibrated_odds"
    title = "giving some people their group's average score"
    search_space: ClassVar = {"cost": tuple(_COSTS)}

    def __init__(
        self,
        estimator: Any,
        *,
        cost: str = "weighted",
        prefit: bool = False,
        cv: int = 5,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.prefit = prefit
        self.cv = cv
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        return self._class_probabilities(self.favorable_score(X, sensitive_features=sensitive_features))

    def aims(self) -> list[str]:
        return [_AIMS[self.cost]]

    def _check_settings(self) -> None:
        self._require_choice("cost", _COSTS)

    def _is_symmetric(self) -> bool:
        return self.cost == "weighted"

    def _fit(self, rows: TrainingRows) -> None:
        held_out = self._held_out_scores(self.estimator, rows)
        counts = _soft_counts(rows, held_out.scores)
        base_rates = base_rate(counts)
        cost = _COSTS[self.cost](counts)
        trivial_cost = _COSTS[self.cost](_soft_counts(rows, base_rates[rows.slots]))
        shortfall = np.nanmax(cost, initial=0) - cost
        with np.errstate(divide="ignore", invalid="ignore"):
            rates = np.where(shortfall == 0, 0, shortfall / (trivial_cost - cost))
        mixing = np.nan_to_num(rates).clip(0, 1)
        self.rule_ = MixingRule(held_out.scorer, RowLottery.of(rows.X, self.seed_), mixing, base_rates)
        self.mixing_rates_ = {group: float(mixing[slot]) for group, slot in self.groups_.slot_of.items()}
        if stuck := [name for name, rate in zip(self.groups_.names, rates, strict=True) if not 0 <= rate <= 1]:
            self._fall_short(
                f"Infeasible: no mixing rate from 0 to 1 brings {listing(stuck, 6)} to the highest {self.cost} cost."
            )


def _soft_counts(rows: TrainingRows, scores: Floats) -> Counts:
    accepted, refused = (
        np.bincount(rows.cells, rows.weights_or_ones * share, 2 * rows.n_slots + 2).reshape(-1, 2)[1:, ::-1]
        for share in (scores, 1 - scores)
    )
    return np.hstack([accepted, refused])

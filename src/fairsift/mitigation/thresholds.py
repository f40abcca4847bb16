"""`FairThresholds`: one threshold for each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Counts, Floats, Ints
from fairsift.errors import InputError, suggestion
from fairsift.metrics import EVALUATION, FN, FP, METRICS, TN, TP
from fairsift.metrics.bounds import are_symmetric, parse_bounds
from fairsift.metrics.rates import RATES, total
from fairsift.mitigation.base import DEFAULT_CONSTRAINTS, Span, TrainingRows
from fairsift.mitigation.cut_search import ROUNDING, Bounds, Cuts, ReferenceBounds, WorstPairBound, group_cuts
from fairsift.mitigation.rules import MeanScore, Rule
from fairsift.mitigation.scoring import PostProcessor

_SLACK_STEPS = 200
_TIE_BREAK = 1e-4  # of the worth of a typical row
# As shares of what the best thresholds gain over a constant decision.
_TRIVIAL_SKILL = 0.1
USEFUL_SKILL = 0.5


@dataclass(frozen=True, eq=False)
class ThresholdRule(Rule):
    scorer: MeanScore
    thresholds: Floats  # by slot

    def score(self, X: Any, slots: Ints) -> Floats:
        return self.scorer(X) - self.thresholds[slots].clip(-1e-9, 1 + 1e-9)

    def decide(self, X: Any, slots: Ints) -> Bools:
        return self.scorer(X) >= self.thresholds[slots]


class FairThresholds(PostProcessor):
    """One fixed threshold for each group: the most accurate ones that meet the bounds.

    Among equally good ones, those nearest the best common threshold are taken.

    Args:
        estimator: A classifier or Pipeline. `cv` copies are fitted, and their mean score decides.
        constraints: (low, high) for any fairness metrics, each group against the reference.
            By default, statistical parity within 0.02.
        worst_pair: In place of `constraints`, one rate and how far apart any two groups may be on it,
            such as `{"selection_rate": 0.05}`.
        objective: "accuracy" or "balanced_accuracy".
        max_cuts: The search is exact for groups with up to this many different scores. Larger groups are
            cut at this many quantiles.
        prefit: The estimator is already fitted, and the rows given to `fit` are ones that it never saw.
        cv: The number of folds.
        min_group_size: Groups with fewer training rows are pooled.
        pos_label: The favourable label. Needed if the result depends on it, unless the labels are 0/1 or true/false.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.
        n_jobs: Worker processes for the folds.

    Attributes:
        thresholds_: Each group's threshold. A score at or above it gets the favourable label.
        feasible_: Whether the bounds were met by thresholds that keep over a tenth of the model's skill.
            If not, the thresholds are those nearest the bounds that keep half of it.
        skill_: The share of the model's skill, its gain over a constant decision, that the thresholds keep.
        unmet_: The bounds that the thresholds miss on the held-out scores, and by how much.
        frontier_: The best thresholds at every gap, from none up to the unconstrained model's.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import FairThresholds
        >>> df = demo_table(2000)
        >>> X, y, sex = df[["income", "credit_score", "shopping_profile"]], df["decision"], df["sex"]
        >>> fair = FairThresholds(LogisticRegression(), {"disparate_impact": (0.9, 1.1)}, pos_label="approved")
        >>> fair = fair.fit(X, y, sensitive_features=sex)
        >>> fair.feasible_, fair.thresholds_["female"] < fair.thresholds_["male"]
        (True, True)
    """

    name = "thresholds"
    title = "a separate cut-off for each group"
    search_space: ClassVar = {"bound": Span(0.005, 0.5, log=True)}

    def __init__(
        self,
        estimator: Any,
        constraints: Mapping[str, Any] | None = None,
        *,
        worst_pair: Mapping[str, float] | None = None,
        objective: str = "accuracy",
        prefit: bool = False,
        cv: int = 5,
        max_cuts: int = 1000,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.constraints = constraints
        self.worst_pair = worst_pair
        self.objective = objective
        self.prefit = prefit
        self.cv = cv
        self.max_cuts = max_cuts
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def frontier_(self) -> pd.DataFrame:
        """The best thresholds at every gap from none up to the unconstrained model's, on the held-out scores.

        `gap` is the furthest that any group is from the ideal on any bounded metric.
        """
        closed = self.bounds_.closed()
        records = []
        for solution in self._trade_off(closed):
            counts = self._counts(solution)
            measures = (float(EVALUATION[name](counts.sum(axis=0))) for name in ("accuracy", "balanced_accuracy"))
            is_met = not self._unmet(solution) and self._skill(solution) > _TRIVIAL_SKILL
            records.append((max(closed.excess(counts).values()), *measures, is_met, self._named(solution)))
        return pd.DataFrame(records, columns=["gap", "accuracy", "balanced_accuracy", "feasible", "thresholds"])

    def aims(self) -> list[str] | None:
        if self.worst_pair is None:
            return list(self.constraints) if self.constraints else None
        ((rate, _),) = self.worst_pair.items()
        alike = (name for name, metric in METRICS.items() if [one.sides for one in metric.rates] == [RATES[rate].sides])
        return [next((name for name in alike if METRICS[name].in_verdict), "error_rate_difference")]

    def _check_settings(self) -> None:
        self._require_choice("objective", ("accuracy", "balanced_accuracy"))
        self._require_number("max_cuts", 3, 5_000, int)
        self._bounds()

    def _bounds(self) -> Bounds:
        if self.worst_pair is None:
            ranges = parse_bounds(
                DEFAULT_CONSTRAINTS if self.constraints is None else self.constraints, "constraints", METRICS
            )
            if not ranges:
                raise InputError("constraints is empty. Bound at least one metric, or leave it out for the default.")
            return ReferenceBounds(ranges)
        if self.constraints or not isinstance(self.worst_pair, Mapping) or len(self.worst_pair) != 1:
            raise InputError('worst_pair takes one rate, such as {"selection_rate": 0.05}, and no other constraints.')
        ((rate, width),) = self.worst_pair.items()
        if rate not in RATES:
            raise InputError(f"worst_pair cannot bound {rate!r}. {suggestion(rate, RATES)}")
        return WorstPairBound(rate, parse_bounds({rate: (0, width)}, "worst_pair", RATES)[rate][1])

    def _is_symmetric(self) -> bool:
        bounds = self._bounds()
        if isinstance(bounds, WorstPairBound):
            return bounds.rate in ("selection_rate", "error_rate", "accuracy")
        assert isinstance(bounds, ReferenceBounds)
        return are_symmetric(bounds.ranges)

    def _fit(self, rows: TrainingRows) -> None:
        held_out = self._held_out_scores(self.estimator, rows)
        self.bounds_ = self._bounds()
        weights = rows.weights_or_ones
        self.cuts_ = [
            group_cuts(rows.y[members], held_out.scores[members], weights[members], self.max_cuts)
            for members in rows.members()
        ]
        counts = self._counts(np.zeros(rows.n_slots, dtype=int)).sum(axis=0)
        sizes = np.array([total(counts, (TP, FN)), total(counts, (FP, TN))])
        unit = 1 / np.maximum(sizes, ROUNDING) if self.objective == "balanced_accuracy" else np.ones(2)
        self.worth_ = [cuts.counts[:, [TP, TN]] @ unit for cuts in self.cuts_]
        common = _common_threshold(group_cuts(rows.y, held_out.scores, weights, self.max_cuts), unit)
        self.cuts_ = [
            cuts.nearest(common, held_out.scores[members])
            for cuts, members in zip(self.cuts_, rows.members(), strict=True)
        ]
        nudge = _TIE_BREAK * unit.min() * weights.mean() / rows.n_slots
        self.preference_ = [
            worth - nudge * (cuts.thresholds - common) ** 2 for cuts, worth in zip(self.cuts_, self.worth_, strict=True)
        ]

        solution = self.bounds_.best(self.cuts_, self.preference_, np.zeros(1))[0]
        if solution[0] < 0 or self._skill(solution) <= _TRIVIAL_SKILL:
            solution = next(
                (s for s in self._trade_off(self.bounds_) if self._skill(s) >= USEFUL_SKILL), self._unconstrained()
            )
        self.unmet_, self.skill_ = self._unmet(solution), self._skill(solution)
        thresholds = np.array([cuts.thresholds[at] for cuts, at in zip(self.cuts_, solution, strict=True)])
        self.rule_ = ThresholdRule(held_out.scorer, thresholds)
        self.thresholds_ = self._named(solution)
        if self.unmet_:
            missed = ", ".join(
                f"{name} by {excess:.3f}" if np.isfinite(excess) else f"{name}, which is undefined for a group"
                for name, excess in self.unmet_.items()
            )
            asked = ", ".join(self.bounds_.excess(self._counts(solution)))
            self._fall_short(f"Infeasible: no useful thresholds meet the bounds on {asked}. The nearest miss {missed}.")

    def _counts(self, solution: Ints) -> Counts:
        return np.array([cuts.counts[at] for cuts, at in zip(self.cuts_, solution, strict=True)])

    def _unmet(self, solution: Ints) -> dict[str, float]:
        return {
            name: excess for name, excess in self.bounds_.excess(self._counts(solution)).items() if excess > ROUNDING
        }

    def _named(self, solution: Ints) -> dict[str, float]:
        return {
            group: float(self.cuts_[slot].thresholds[solution[slot]]) for group, slot in self.groups_.slot_of.items()
        }

    def _unconstrained(self) -> Ints:
        return np.array([worth.argmax() for worth in self.preference_])

    def _worth(self, solution: Any) -> float:
        return float(sum(worth[at] for worth, at in zip(self.worth_, solution, strict=True)))

    def _skill(self, solution: Ints) -> float:
        """0 for the better of accepting no one and everyone, and 1 for the unconstrained thresholds."""
        constant = max(self._worth([end] * len(self.worth_)) for end in (0, -1))
        return (self._worth(solution) - constant) / max(self._worth(self._unconstrained()) - constant, ROUNDING)

    def _trade_off(self, bounds: Bounds) -> list[Ints]:
        """The solutions that get better as the bounds widen, from the tightest."""
        excesses = bounds.excess(self._counts(self._unconstrained())).values()
        widest = max(0, *(excess if np.isfinite(excess) else 1 for excess in excesses))
        # Squared steps are finer near the bounds, where the choice matters.
        slacks = widest * np.linspace(0, 1, _SLACK_STEPS + 1) ** 2
        improving: list[Ints] = []
        for solution in bounds.best(self.cuts_, self.preference_, slacks):
            if solution[0] >= 0 and (not improving or self._worth(solution) > self._worth(improving[-1]) + ROUNDING):
                improving.append(solution)
        return improving


def _common_threshold(cuts: Cuts, unit: Floats) -> float:
    """The best single threshold for everyone. Of several, the nearest to a half."""
    worth = cuts.counts[:, [TP, TN]] @ unit
    best = cuts.thresholds[worth >= worth.max() - ROUNDING]
    return float(np.nan_to_num(best[np.abs(best - 0.5).argmin()], posinf=0.5, neginf=0.5))

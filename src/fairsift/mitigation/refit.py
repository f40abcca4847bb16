"""`FairRefit`: one ordinary model that meets bounds, and needs no group to decide."""

from collections.abc import Mapping
from typing import Any, ClassVar

from fairsift.common.arrays import Floats
from fairsift.errors import InputError, listing
from fairsift.metrics import METRICS
from fairsift.metrics.bounds import Bounds, are_symmetric, parse_bounds
from fairsift.mitigation.base import DEFAULT_CONSTRAINTS, Mitigator, Span, TrainingRows
from fairsift.mitigation.blind_folds import Folds, HeldOut, Recipe
from fairsift.mitigation.blind_limits import BOUNDABLE
from fairsift.mitigation.blind_rule import LEAST_SKILL
from fairsift.mitigation.blind_teaching import Teacher
from fairsift.mitigation.rules import ModelRule

_MOST_ROUNDS = 3


class FairRefit(Mitigator):
    """Your own estimator, trained again so that it meets bounds on fairness. It needs the groups only to fit.

    It finds the most accurate rule that meets the bounds from the features alone, and trains the estimator on that
    rule's decisions. So the model's scores rank the rows, but are no longer chances of the outcome. Leave the
    sensitive columns out of `X`, or it will read them. It relies on features that go with the groups, and whether
    that is lawful is not for it to say.

    Args:
        estimator: A classifier or Pipeline. If it takes no weights, the rows are resampled by weight.
        constraints: (low, high) by metric, each group against the reference. By default, statistical parity within
            0.02. It takes differences and ratios of the selection, true positive, false negative, false positive
            and error rates, and the three odds metrics.
        min_group_size: Smaller groups are pooled.
        pos_label: The favourable label.
        reference: The group that others are compared with. By default the largest.
        random_state: The seed.
        n_jobs: Worker processes for the folds.

    Attributes:
        estimator_: The fitted copy of `estimator` that decides.
        feasible_: Whether copies that were trained alike met the bounds on rows that they did not see, and kept a
            quarter of the plain model's skill.
        notes_: What else to know.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from fairsift.data.demo import demo_table
        >>> from fairsift.mitigation import FairRefit
        >>> df = demo_table()
        >>> X, y = df.drop(columns=["sex", "ethnicity", "decision"]), df["decision"] == "approved"
        >>> fair = FairRefit(LogisticRegression(), {"statistical_parity_difference": (-0.02, 0.02)})
        >>> accepted = fair.fit(X, y, sensitive_features=df["sex"]).predict(X)
        >>> bool(abs(accepted[df["sex"] == "male"].mean() - accepted[df["sex"] == "female"].mean()) < 0.03)
        True
    """

    name = "refit"
    title = "training the model again with a limit on the gap"
    search_space: ClassVar = {"bound": Span(0.005, 0.5, log=True)}

    def __init__(
        self,
        estimator: Any,
        constraints: Mapping[str, Any] | None = None,
        *,
        min_group_size: int = 30,
        pos_label: Any = None,
        reference: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.constraints = constraints
        self.min_group_size = min_group_size
        self.pos_label = pos_label
        self.reference = reference
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any) -> Floats:
        return self._class_probabilities(self.favorable_score(X))

    def aims(self) -> list[str] | None:
        return list(self.constraints) if self.constraints else None

    def _check_settings(self) -> None:
        if not (bounds := self._bounds()):
            raise InputError("constraints is empty. Bound at least one metric, or leave it out for the default.")
        if others := [name for name in bounds if name not in BOUNDABLE]:
            raise InputError(
                f"FairRefit cannot bound {listing(others)}. Use FairThresholds, or bound {listing(BOUNDABLE, 20)}."
            )

    def _bounds(self) -> Bounds:
        given = DEFAULT_CONSTRAINTS if self.constraints is None else self.constraints
        return parse_bounds(given, "constraints", METRICS)

    def _is_symmetric(self) -> bool:
        return are_symmetric(self._bounds())

    def _fit(self, rows: TrainingRows) -> None:
        folds = Folds(self._learner(self.estimator, rows), rows, self.seed_, self.n_jobs)
        (plain,) = folds.try_out([Recipe()])
        teacher = Teacher.of(folds, plain, self._bounds())
        best, excess = plain, teacher.plain_excess
        if (excess > teacher.careful_target).any():
            best, excess = teacher.teach(teacher.careful_target, 0, _MOST_ROUNDS)
        else:
            self.notes_.append("The plain model meets the bounds already, so it is kept.")
        model = folds.fit(best.recipe)
        self.rule_, self.estimator_ = ModelRule(model), model.estimator
        self._judge(teacher, best, excess.max(initial=0))

    def _judge(self, teacher: Teacher, best: HeldOut, excess: float) -> None:
        before, after = (teacher.rule.skill(tried.decided, teacher.folds.judged) for tried in (teacher.plain, best))
        if teacher.rule.limits.has_undefined:
            self._fall_short("Infeasible: a group has no row with the outcome that a bounded rate is taken over.")
        if excess > 1e-9:
            self._fall_short(
                f"Infeasible: on rows that it did not see, a rate is {excess:.3f} past the bounds on "
                f"{', '.join(self._bounds())}. This is the nearest useful model that was found."
            )
        if after < LEAST_SKILL * before:
            self._fall_short("Infeasible: the model loses nearly all of its ability to tell the outcomes apart.")
        elif after < before / 2:
            self.notes_.append("The bounds cost over half of the model's ability to tell the outcomes apart.")
        if (noise := 2 * teacher.errors.max(initial=0)) > teacher.widths.min(initial=1):
            self.notes_.append(f"With these few rows, a rate on new rows can miss the bounds by about {noise:.2f}.")

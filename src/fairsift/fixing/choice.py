"""Choosing among fixes, from trials on training rows that each had not seen. The test rows have no say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fairsift.detection import Audit
from fairsift.fixing.aim import Aim
from fairsift.fixing.attempt import PLAIN, Attempt
from fairsift.fixing.effect import NOTICEABLE, Effect, strain_of

_ROOM_TO_SPARE = 0.8  # of a tolerance. A gap on its very edge is past it on new rows half the time
_NEARLY_AS_FAIR = 0.25  # of the limit
_SMALL_COST = "is not clearly over two points less accurate than"
_TOO_WIDE, _NEEDS_GROUP = "it leaves a wider gap than another", "it uses each person's group in the decision"


@dataclass(frozen=True, eq=False)
class Choice:
    plain: Audit  # on the rows of the trials
    aim: Aim
    trials: tuple[Attempt, ...]  # the simplest first
    takes_simplest: bool  # as the search does. Otherwise the most accurate
    allow_sensitive: bool = False

    @cached_property
    def chosen(self) -> Attempt | None:
        return self.pick(self.allow_sensitive)

    def pick(self, allow_sensitive: bool) -> Attempt | None:
        fair = self._fair(allow_sensitive)
        best = max(fair, key=lambda trial: fair[trial].fixed.overall["balanced_accuracy"], default=None)
        if best is None or not self.takes_simplest:
            return best
        return next(trial for trial in fair if not (is_costly(fair[trial]) and is_costly(fair[trial], fair[best])))

    def why(self, trial: Attempt) -> str:
        """The reason for or against it."""
        chosen = self.chosen
        if trial.needs_sensitive and not self.allow_sensitive:
            return f"{_NEEDS_GROUP}, so it is only for comparison"
        if trial.objection or trial.effect is None or chosen is None or chosen.effect is None:
            return trial.objection or "no gap is established"
        if trial is chosen:
            peers = "that bring the gap within the limit" if trial.effect.is_within_tolerance else "that narrow it most"
            if self.takes_simplest:
                beside = "the best of them" if is_costly(trial.effect) else "the plain model"
                return f"chosen: of the models {peers}, it is the simplest that {_SMALL_COST} {beside}"
            return f"chosen: of the methods {peers}, it has the highest balanced accuracy"
        if trial not in self._fair(self.allow_sensitive):
            if trial.effect.is_within_tolerance:
                return "it leaves the gap close to the limit"
            return "it leaves a gap past the limit" if chosen.effect.is_within_tolerance else _TOO_WIDE
        if not self.takes_simplest:
            return "its balanced accuracy is lower than the chosen one's"
        if self.trials.index(trial) < self.trials.index(chosen):
            return "it narrows the gap too, but clearly costs accuracy"
        is_better = trial.effect.beside(chosen.effect).score_change()[0] > 0
        return "a simpler change is enough" + ", though this one is more accurate" * is_better

    def table(self) -> pd.DataFrame:
        """Every trial, the plain model first."""

        def figures(audit: Audit) -> dict[str, float]:
            gap = audit.worst_gap(self.aim.metric, self.aim.judged_on).size
            scores = {name: audit.overall[name] for name in ("accuracy", "balanced_accuracy")}
            return scores | {"gap": gap, "within_tolerance": strain_of(audit, self.aim) <= 1}

        chosen = self.chosen
        plain = {"method": PLAIN, "candidate": "the plain model", **figures(self.plain), "needs_sensitive": False}
        rows = [plain | {"chosen": chosen is None, "dropped": "", "why": "", "error": None}]
        for trial in self.trials:
            row = {"method": trial.method, "candidate": trial.title, "needs_sensitive": trial.needs_sensitive}
            row |= figures(trial.effect.fixed) if trial.effect else {"within_tolerance": False}
            rows.append(row | {"chosen": trial is chosen, "dropped": ", ".join(trial.dropped), "why": self.why(trial)})
            rows[-1]["error"] = trial.error
        return pd.DataFrame(rows)

    def _fair(self, allow_sensitive: bool) -> dict[Attempt, Effect]:
        """Of those that do no harm: the ones that close the gap, or else the ones that come nearest."""
        effects = harmless([trial for trial in self.trials if allow_sensitive or not trial.needs_sensitive])
        if self.aim.gap is None:
            return {}
        if closing := {trial: effect for trial, effect in effects.items() if closes_gap(effect)}:
            return closing
        least = min((effect.strain for effect in effects.values()), default=0)
        most = 1 if least <= 1 else least + _NEARLY_AS_FAIR
        return {trial: effect for trial, effect in effects.items() if effect.strain <= most}


def harmless(trials: Sequence[Attempt]) -> dict[Attempt, Effect]:
    return {trial: trial.effect for trial in trials if trial.effect and not trial.objection}


def closes_gap(effect: Effect) -> bool:
    return effect.strain <= (1 if effect.aim.is_users else _ROOM_TO_SPARE)


def is_costly(effect: Effect, beside: Effect | None = None) -> bool:
    """Whether it is surely over two points less accurate than another fix, or by default than the plain model."""
    paired = effect if beside is None else effect.beside(beside)
    return any(paired.score_change(name)[1] < -NOTICEABLE for name in ("accuracy", "balanced_accuracy"))

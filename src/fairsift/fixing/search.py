"""The search for a fairer model of the user's own kind that needs no group. It sees only the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairsift.data.dataset import Dataset
from fairsift.data.values import as_table
from fairsift.errors import listing
from fairsift.fixing.attempt import DROP, Attempt
from fairsift.fixing.choice import closes_gap, is_costly
from fairsift.fixing.drivers import driver_places, sensitive_places
from fairsift.fixing.effect import COLLAPSED, LOSES_SKILL, WITHIN_NOISE, Bench
from fairsift.mitigation import FairRefit, Reweighing
from fairsift.mitigation.blind_folds import Folds, HeldOut, Recipe
from fairsift.mitigation.blind_limits import BOUNDABLE
from fairsift.mitigation.blind_teaching import Teacher
from fairsift.mitigation.reweighing import balancing_factors
from fairsift.results.wording import and_list, quoted

_MOST_DROPPED, _MOST_ROUNDS = 3, 2
_REACHES = {1: "", 2 / 3: ", two thirds of the way", 1 / 3: ", a third of the way"}
_LEAST_PROGRESS = 0.15  # as a share of the gap: with less, dropping more columns is not tried
_NOISE_LEFT = 1.5  # standard errors of a small group's rate, which are not worth closing
_DRIFT_ALLOWED = 0.5  # of the bounds, which are half the tolerance


class Search:
    """Tries the candidates on the same folds.

    Attributes:
        trials: The simplest first.
        recipes: How to train each one that could be trained.
        notes: What was not tried, and why.
    """

    def __init__(self, folds: Folds, rows: Dataset, bench: Bench, plain: HeldOut | None) -> None:
        """`plain` is the plain model on these folds, unless it was given as fitted."""
        self._folds, self._rows, self._bench, self._plain = folds, rows, bench, plain
        self._names = list(as_table(rows.X).columns)
        self.trials: list[Attempt] = []
        self.recipes: dict[Attempt, Recipe] = {}
        self.notes: list[str] = []

    def run(self) -> None:
        blind = Recipe(sensitive_places(self._rows))
        base = self._plain
        if blind.dropped or base is None:
            base = self._try(DROP, self._without(blind.dropped), lambda: self._folds.try_out([blind])[0])
        if base is None:
            return
        self._drop_drivers(base)
        rows = self._folds.rows
        weighted = replace(
            blind, weights=rows.weights_or_ones * np.nan_to_num(balancing_factors(rows)).flat[rows.cells]
        )
        self._try(Reweighing.name, Reweighing.title, lambda: self._folds.try_out([weighted])[0])
        if others := [name for name in self._bench.aim.constraints if name not in BOUNDABLE]:
            self.notes.append(f"A model cannot be trained with a limit on {listing(others)}, so that was not tried.")
        else:
            self._refit(base)

    def _drop_drivers(self, base: HeldOut) -> None:
        """One more at a time, for as long as that helps and more is needed."""
        dropped, last = base.recipe.dropped, self.trials[-1].effect if self.trials else None
        if last and closes_gap(last) and not last.objection:
            return
        for place in driver_places(self._folds, base, self._rows, self._bench.aim)[:_MOST_DROPPED]:
            recipe = Recipe(dropped := (*dropped, place))
            self._try(DROP, self._without(dropped), lambda: self._folds.try_out([recipe])[0])  # noqa: B023
            effect = self.trials[-1].effect
            if effect is None or closes_gap(effect) or {COLLAPSED, LOSES_SKILL} & set(effect.flags):
                return
            if effect.after.size > (last.after.size if last else effect.before.size) * (1 - _LEAST_PROGRESS):
                return
            last = effect

    def _refit(self, base: HeldOut) -> None:
        """All the way to the bounds, and then less far for as long as that does harm or costs much."""
        aim, start, teacher = self._bench.aim, len(self.trials), None

        def teach(reach: float) -> HeldOut:
            nonlocal teacher
            teacher = teacher or Teacher.of(self._folds, base, aim.constraints)
            target, allowed = teacher.careful_target, np.zeros(len(teacher.widths))
            if not aim.is_users:
                target = np.maximum(0, _NOISE_LEFT * teacher.errors - teacher.widths)
                allowed = target + _DRIFT_ALLOWED * teacher.widths
            left = (1 - reach) * np.maximum(0, teacher.plain_excess - target)
            return teacher.teach(target + left, allowed + left, _MOST_ROUNDS if reach == 1 else 1)[0]

        for reach, how_far in _REACHES.items():
            self._try(FairRefit.name, FairRefit.title + how_far, lambda: teach(reach))  # noqa: B023
            effect = self.trials[-1].effect
            if effect is None or WITHIN_NOISE in effect.flags or not (effect.objection or is_costly(effect)):
                break
        self.trials[start:] = self.trials[start:][::-1]  # a smaller move is a simpler one

    def _try(self, method: str, title: str, train: Callable[[], HeldOut]) -> HeldOut | None:
        try:
            tried = train()
        except Exception as error:  # a user's model can fail in any way, and that must not lose the audit
            self.trials.append(Attempt.failed(method, title, False, error))
            return None
        dropped = tuple(self._names[place] for place in tried.recipe.dropped)
        self.trials.append(Attempt(method, title, False, self._bench.judge(tried.decided), dropped=dropped))
        self.recipes[self.trials[-1]] = tried.recipe
        return tried

    def _without(self, places: Sequence[int]) -> str:
        if not places:
            return "training the model again on these rows"
        names = [quoted(self._names[place]) for place in places]
        return f"training the model again without {and_list(names) if len(names) < 7 else f'{len(names)} columns'}"

"""The stopping setting to recommend. A good mean can hide one context that stops at once and one that never does."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fairsift.selection.method import FEWEST_MODELS, Method
from fairsift.tuning.replay import Replay

TUNED = ("max_mad", "min_metrics")
ALLOWED_LOSS = 0.03  # of a context's correlation on fresh models, beside that from sampling up to the cap
_IN_A_ROW = 3  # numbers of models that must all do, since one alone may by luck


@dataclass(frozen=True, eq=False)
class Advice:
    settings: dict[str, Any]  # changes to the method
    by_context: pd.DataFrame  # what they give, and the fresh correlation at the cap


def advise(trials: pd.DataFrame, replay: Replay, method: Method) -> Advice:
    """The cheapest trial that works in each context, or else the smallest fixed number of models that does.

    A trial works in a context if its rule stops between the first check and the cap, and loses little on fresh models.
    """
    at_cap = replay.by_context(replace(method, stopping="fixed"))["fresh_correlation"]

    def tried(**settings: Any) -> Advice:
        return Advice(settings, replay.by_context(replace(method, **settings)).assign(fresh_at_cap=at_cap))

    def loses_little(advice: Advice) -> bool:
        is_close = advice.by_context["fresh_correlation"] >= at_cap - ALLOWED_LOSS
        return bool((is_close | at_cap.isna()).all())

    stopping_between = trials[(trials["contexts_at_first_check"] == 0) & (trials["contexts_at_cap"] == 0)]
    for point in stopping_between.sort_values("mean_models", kind="stable")[list(TUNED)].to_dict("records"):
        if loses_little(advice := tried(**point)):
            return advice

    counts = range(min(method.min_models + 1, method.max_models), method.max_models + 1)
    fixed = [tried(stopping="fixed", max_models=n) for n in counts if replay.fewest_usable(n) >= FEWEST_MODELS]
    return next(advice for at, advice in enumerate(fixed) if all(map(loses_little, fixed[at : at + _IN_A_ROW])))

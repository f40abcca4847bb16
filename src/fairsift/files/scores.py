"""From scores to decisions: at a threshold, for the top so many, or at the median."""

import math
from fractions import Fraction

import numpy as np

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.outcomes import Outcomes, backwards_auc
from fairsift.errors import InputError
from fairsift.files.labels import Cut
from fairsift.files.spec import FileSpec, as_number


def check_decisions_named(spec: FileSpec) -> None:
    ways = [f"dataset.{key}" for key in ("prediction", "threshold", "top") if getattr(spec, key) is not None]
    if len(ways) > 1 or (spec.prediction is None and spec.score is None):
        raise InputError(
            "Say where the decisions are, in one way: either dataset.prediction=<column>, or dataset.score=<column> "
            "alone, with dataset.threshold=<number>, or with dataset.top=<number or share>."
        )
    if spec.lower_is_favorable is not None:
        spec.require(score="the column of scores that dataset.lower_is_favorable speaks of")
    if spec.top is not None:
        _top_size(spec.top, 1)


def threshold_cut(spec: FileSpec) -> Cut:
    threshold = as_number(spec.threshold, "dataset.threshold")
    return Cut(None, threshold) if spec.lower_is_favorable else Cut(threshold, None)


def top_rows(scores: Floats, counts: Ints | None, top: object) -> tuple[Bools, str]:
    """Who is among the best, and a note. All who tie for the last place are in, so the rows' order plays no part."""
    has_score = ~np.isnan(scores)
    people = np.where(has_score, 1 if counts is None else counts, 0)
    total = int(people.sum())
    wanted = _top_size(top, total)
    if wanted >= total:
        raise InputError(f"dataset.top is {top}, but only {total:,} rows have a score. Give fewer than that.")
    order = np.argsort(-scores)
    last = scores[order[np.searchsorted(people[order].cumsum(), wanted)]]
    is_top = scores >= last
    note = f"The best {wanted:,} of {total:,} scores count as selected."
    if extra := int(people[is_top].sum()) - wanted:
        note += f" So do {extra:,} more, which tie with the last of them."
    return is_top, note


def _top_size(top: object, total: int) -> int:
    """A share is rounded up."""
    text = str(top).strip()
    try:
        number = Fraction(str(float(text.removesuffix("%"))))
    except ValueError:
        number = Fraction(0)
    share = number / 100 if text.endswith("%") else number
    if 0 < share < 1:
        return math.ceil(share * total)
    if number < 1 or number.denominator != 1 or text.endswith("%"):
        raise InputError(f"dataset.top is {text!r}. Give a number of rows, such as 100, or a share, such as 10%.")
    return int(number)


def check_direction(scored: Outcomes, spec: FileSpec) -> list[str]:
    """Scores that rank the unfavourable rows first would name the wrong group as worse off."""
    against = spec.target if scored.y_true is not None else spec.prediction
    if against is None or (auc := backwards_auc(scored)) is None:
        return []
    fault = f"The scores in {spec.score!r} rank the unfavourable rows of {against!r} first (ROC-AUC {auc:.2f})."
    if spec.lower_is_favorable is None:
        raise InputError(
            f"{fault} If a low score is good, as with a risk, set dataset.lower_is_favorable=true. Otherwise check "
            "dataset.favorable, or set dataset.lower_is_favorable=false to go on as it is."
        )
    return [f"{fault} Check dataset.lower_is_favorable and dataset.favorable."]

"""The decision rule of a fitted mitigator or classifier."""

import copy
from dataclasses import dataclass
from typing import Any

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.labels import Labels, encode_labels
from fairsift.mitigation.base import Mitigator
from fairsift.mitigation.group_index import GroupIndex
from fairsift.models import favorable_scores, favors_first_class


@dataclass(frozen=True)
class Rule:
    fitted: Any
    favorable: Any = None

    def decide(self, X: Any, slots: Ints | None) -> Bools:
        if isinstance(self.fitted, Mitigator):
            return self.fitted._decide(X, slots)
        return self.fitted.predict(X) == self.favorable

    def score(self, X: Any, slots: Ints | None) -> Floats:
        if isinstance(self.fitted, Mitigator):
            return self.fitted._scores(X, slots)
        scores = favorable_scores(self.fitted, X)
        return 1 - scores if favors_first_class(self.fitted, self.favorable) else scores


def rule_of(fitted: Any, labels: Labels | None) -> tuple[Rule, GroupIndex | None, Labels]:
    if not isinstance(fitted, Mitigator):
        _, own_labels = encode_labels({"the model's classes": fitted.classes_}, labels and labels.favorable)
        return Rule(fitted, own_labels.favorable), None, own_labels
    kept = copy.copy(fitted)
    for name in ("estimator", "cuts_", "worth_", "bounds_", "weights_"):
        kept.__dict__.pop(name, None)
    classes = fitted.classes_.tolist()[:: -1 if fitted.favors_second_class_ else 1]
    return Rule(kept), fitted.groups_ if fitted.needs_sensitive_features else None, Labels(*classes)

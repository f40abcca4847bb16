"""The decision rule of a fitted mitigator or classifier."""

from typing import Any

from fairsift.data.labels import Labels
from fairsift.mitigation.base import Mitigator
from fairsift.mitigation.group_index import GroupIndex
from fairsift.mitigation.rules import ModelRule, Rule
from fairsift.models import Model


def rule_of(fitted: Any, labels: Labels | None) -> tuple[Rule, GroupIndex | None, Labels]:
    if isinstance(fitted, Mitigator):
        return fitted.rule_, fitted.groups_ if fitted.needs_sensitive_features else None, fitted.labels_
    classes = getattr(fitted, "classes_", [None])  # with no labels given, which is favourable makes no difference
    model = Model.of(fitted, labels, pos_label=classes[-1])
    return ModelRule(model), None, model.labels

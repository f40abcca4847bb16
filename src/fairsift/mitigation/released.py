"""Mitigators that release 0.1.0 pickled. They kept the parts of their rule as separate attributes."""

import inspect
from typing import Any

from fairsift.mitigation.adversarial import NetworkRule
from fairsift.mitigation.calibrated_odds import MixingRule
from fairsift.mitigation.exponentiated_gradient import LotteryRule
from fairsift.mitigation.lfr import PrototypeRule
from fairsift.mitigation.lottery import RowLottery
from fairsift.mitigation.networks import Classifier
from fairsift.mitigation.reject_option import DoubtRule
from fairsift.mitigation.rules import MeanScore, ModelRule, Rule
from fairsift.mitigation.thresholds import ThresholdRule
from fairsift.models import Model


def upgraded(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """A pickled mitigator's attributes as today's class has them."""
    settings = inspect.signature(kind).parameters.values()
    state = {setting.name: setting.default for setting in settings if setting.default is not setting.empty} | state
    if "rule_" not in state and (rule := _take_rule(state)):
        state["rule_"] = rule
    return state


def _take_rule(state: dict[str, Any]) -> Rule | None:
    """None if it was not fitted."""
    if "slot_thresholds_" in state:
        state["preference_"] = state["worth_"]
        return ThresholdRule(_take_scorer(state), state.pop("slot_thresholds_"))
    if "slot_rates_" in state:
        return MixingRule(_take_scorer(state), _take_lottery(state), state.pop("slot_rates_"), state["base_rates_"])
    if "slot_thetas_" in state:
        return DoubtRule(_take_scorer(state), state.pop("slot_thetas_"), state.pop("slot_is_deprived_"))
    if "members_" in state:
        members, weights = zip(*state.pop("members_"), strict=True)
        models = tuple(member if isinstance(member, bool) else _model(member) for member in members)
        return LotteryRule(models, weights, _take_lottery(state))
    if "prototypes_" in state:
        return PrototypeRule(state["encoder_"], state["prototypes_"], state["label_weights_"], state["threshold_"])
    if "network_" in state:
        network = vars(state.pop("network_"))
        return NetworkRule(state["encoder_"], Classifier(network["_n_hidden"], network["parameters"]))
    return ModelRule(_model(state["estimator_"])) if "estimator_" in state else None


def _take_scorer(state: dict[str, Any]) -> MeanScore:
    members = state.pop("scorer_").members
    models = tuple(_model(estimator, favors_first_class) for estimator, _, favors_first_class in members)
    return MeanScore(models, tuple(weight for _, weight, _ in members))


def _take_lottery(state: dict[str, Any]) -> RowLottery:
    lottery = vars(state.pop("lottery_"))
    return RowLottery(lottery["_encoder"], lottery["_keys"])


def _model(estimator: Any, favors_first_class: bool = False) -> Model:
    """That release fitted every model with 1 as the favourable label. Only a prefit one has the user's labels."""
    classes = list(getattr(estimator, "classes_", ()))
    return Model.of(estimator, pos_label=classes[0 if favors_first_class else 1] if len(classes) == 2 else 1)

"""Ways to reduce a gap, as scikit-learn classifiers that take `sensitive_features`."""

from fairsift.mitigation.adversarial import AdversarialDebiasing
from fairsift.mitigation.base import MitigationWarning, Mitigator
from fairsift.mitigation.calibrated_odds import CalibratedEqualizedOdds
from fairsift.mitigation.exponentiated_gradient import ExponentiatedGradient
from fairsift.mitigation.lfr import LearnedFairRepresentation
from fairsift.mitigation.refit import FairRefit
from fairsift.mitigation.reject_option import RejectOption
from fairsift.mitigation.reweighing import Reweighing
from fairsift.mitigation.thresholds import FairThresholds

MITIGATORS: dict[str, type[Mitigator]] = {
    kind.name: kind
    for kind in (
        FairThresholds,
        FairRefit,
        Reweighing,
        LearnedFairRepresentation,
        AdversarialDebiasing,
        ExponentiatedGradient,
        CalibratedEqualizedOdds,
        RejectOption,
    )
}
__all__ = ["MitigationWarning", *(kind.__name__ for kind in MITIGATORS.values())]

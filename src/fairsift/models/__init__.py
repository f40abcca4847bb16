"""A user's model. Every stage fits it through `Learner`, and asks it through `Model`."""

from fairsift.models.adapter import Model
from fairsift.models.fitting import Learner
from fairsift.models.inspecting import check_classifier, encodes_own_input, with_encoding

__all__ = ["Learner", "Model", "check_classifier", "encodes_own_input", "with_encoding"]

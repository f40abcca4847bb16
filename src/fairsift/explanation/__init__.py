"""What drives a model's scores and the gap between groups, in the user's own columns."""

from fairsift.explanation.explaining import ExplainSettings, explain, explain_rows
from fairsift.explanation.result import Explanation

__all__ = ["ExplainSettings", "Explanation", "explain", "explain_rows"]

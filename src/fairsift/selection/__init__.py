"""Which few fairness metrics carry the information for this data and this kind of model."""

from fairsift.selection.method import METHODS, Method
from fairsift.selection.result import Selection
from fairsift.selection.selecting import select

__all__ = ["METHODS", "Method", "Selection", "select"]

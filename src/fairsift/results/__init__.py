"""What every result offers, and the pages, charts and words that they share."""

from fairsift.results.base import Printed, Result, Section
from fairsift.results.plain import plain

__all__ = ["Printed", "Result", "Section", "plain"]

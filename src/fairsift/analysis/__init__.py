"""Analyses across many stored runs."""

from fairsift.analysis.comparing import RunComparison, compare_runs

__all__ = ["RunComparison", "compare_runs"]

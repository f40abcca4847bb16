"""Turning columns into labels, groups and features."""

"""Choosing among fixes, and judging them beside the plain model."""
